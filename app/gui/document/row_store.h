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

    // The listing as last requested. current() catches up with it later.
    const Listing& listing() const { return m_listing; }
    void changeListing(const std::function<void(Listing&)>& change);
    // Shows one step of a model, grouped by layer, since all steps at once are hard to read.
    void showModelAt(std::optional<std::int64_t> tokens);
    // Call this after a change outside the session, such as a new calibration.
    void refresh() { schedule(); }

    // Rebuilds less often, to leave the processor to a measurement.
    void setSparing(bool sparing);

    const RowIndices& selection() const { return m_selection; }
    EntryIds selectedEntries() const;
    void select(RowIndices rows, const QObject* origin = nullptr);

signals:
    void rowsChanged();  // the selection has been carried over by then
    void listingAsked(); // emitted at once, so that controls can show the request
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
