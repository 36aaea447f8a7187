#pragma once

#include "app/gui/document/document.h"
#include "core/plot/figure_spec.h"

#include <QElapsedTimer>
#include <QTimer>

namespace rafter::gui {

using RowIndices = std::vector<std::size_t>;

// The table's filter and order.
struct Listing {
    std::string search;
    int sortColumn = -1; // none: the order in which they were added
    bool descending = false;
};

// The rows of one snapshot, with all that takes a pass over them.
struct RowSet {
    SharedSnapshot snapshot = std::make_shared<Snapshot>();
    SharedRows rows = std::make_shared<std::vector<Row>>();
    AnalysisOptions analysis;
    RowIndices listed;               // those that match the search, sorted
    std::vector<int> positions;      // of each row in `listed`, or -1
    std::vector<bool> filledColumns; // whether any row has something to say there
    std::size_t measuredCount = 0;
    std::optional<std::size_t> furthestBelowRoof;
};

// The rows that every view shows, built off the GUI thread, and the selection that they share.
class RowStore : public QObject {
    Q_OBJECT

public:
    RowStore(Document& document, Environment& environment);

    const std::shared_ptr<const RowSet>& current() const { return m_current; }
    const std::vector<Row>& rows() const { return *m_current->rows; }
    bool isBusy() const { return m_task.isBusy() || m_timer.isActive(); }

    void setSearch(const QString& text);
    void setSort(int column, bool descending);

    // Rebuilds less often, to leave the processor to a measurement.
    void setSparing(bool sparing);

    const RowIndices& selection() const { return m_selection; }
    EntryIds selectedEntries() const;
    void select(RowIndices rows, const QObject* origin = nullptr);

signals:
    void rowsChanged(); // the selection has been carried over by then
    void listingChanged();
    void selectionChanged(const QObject* origin);
    void failed(const QString& message);

private:
    void schedule();
    void build();
    void install(std::shared_ptr<const RowSet> next);
    RowIndices carrySelection(const RowSet& next);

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
