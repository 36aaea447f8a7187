#pragma once

#include "app/gui/document/document.h"
#include "app/gui/document/row_set.h"

#include <QElapsedTimer>
#include <QTimer>

namespace rafter::gui {

// The rows that every view shows, built off the GUI thread, and the selection that they share.
class RowStore : public QObject {
    Q_OBJECT

public:
    RowStore(Document& document, Environment& environment);

    const std::shared_ptr<const RowSet>& current() const { return m_current; }
    const std::vector<Row>& rows() const { return *m_current->rows; }
    bool isBusy() const { return m_task.isBusy() || m_timer.isActive(); }

    const Listing& listing() const { return m_listing; } // as asked for; current() follows
    void changeListing(const std::function<void(Listing&)>& change);
    // One step of a model, by layer: all its steps at once are a tangle.
    void showModelAt(std::optional<std::int64_t> tokens);
    void refresh() { schedule(); } // after a change that is not the session's, as a calibration is

    // Rebuilds less often, to leave the processor to a measurement.
    void setSparing(bool sparing);

    const RowIndices& selection() const { return m_selection; }
    EntryIds selectedEntries() const;
    void select(RowIndices rows, const QObject* origin = nullptr);

signals:
    void rowsChanged();  // the selection has been carried over by then
    void listingAsked(); // at once, for the controls that show it
    void listingChanged();
    void selectionChanged(const QObject* origin);
    void failed(const QString& message);

private:
    void schedule();
    void build();
    void install(std::shared_ptr<const RowSet> next);
    RowIndices carrySelection(const RowSet& next);
    bool keepSelectionInView();

    Document& m_document;
    Environment& m_environment;
    std::shared_ptr<const RowSet> m_current = std::make_shared<RowSet>();
    RowIndices m_selection;
    std::vector<std::int64_t> m_entriesToSelect;
    Listing m_listing;
    bool m_stale = false;
    bool m_sparing = false;
    qint64 m_buildMilliseconds = 0;
    QElapsedTimer m_buildClock;
    QTimer m_timer;
    LatestTask m_task;
};

} // namespace rafter::gui
