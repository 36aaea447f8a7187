#include "app/gui/table/row_view.h"

#include "app/gui/common/widgets.h"
#include "app/gui/table/row_columns.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace rafter::gui {
namespace {

// Qt takes time quadratic in the number of ranges. Beyond this many, the rest stay selected in the
// store and the plots, but are not highlighted here.
constexpr int mostHighlightedRanges = 300;

QItemSelection rangesOf(std::vector<int> positions, const QAbstractItemModel& model) {
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    QItemSelection ranges;
    for (std::size_t first = 0;
         first < positions.size() && ranges.size() < mostHighlightedRanges;) {
        std::size_t last = first;
        while (last + 1 < positions.size() && positions[last + 1] == positions[last] + 1)
            ++last;
        ranges.append({model.index(positions[first], 0),
                       model.index(positions[last], model.columnCount() - 1)});
        first = last + 1;
    }
    return ranges;
}

// In characters. A convolution's words are long, and its kernel comes last.
int widestCell(const std::vector<Row>& rows) {
    return std::ranges::any_of(rows,
                               [](const Row& row) { return row.workload.op() == Operation::Conv; })
               ? 64
               : 32;
}

// A bar behind the text, as long as the value against the whole.
class BarCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        QRectF bar = option.rect.adjusted(4, 3, -4, -3);
        bar.setWidth(bar.width() * index.data(RowModel::barRole).toDouble());
        QColor colour = option.state.testFlag(QStyle::State_Selected)
                            ? option.palette.highlightedText().color()
                            : toneColour(Tone::Accent);
        colour.setAlphaF(0.45F);
        painter->fillRect(bar, colour);
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return {option.fontMetrics.horizontalAdvance('x') * 13,
                QStyledItemDelegate::sizeHint(option, index).height()};
    }
};

} // namespace

RowView::RowView(const Workbench& bench) : m_store(bench.rows), m_model(new RowModel(bench, this)) {
    identify(this, "table", "Workloads and their times");
    setModel(m_model);
    styleTable(this);
    setSelectionMode(ExtendedSelection);
    setEditTriggers(DoubleClicked | EditKeyPressed);
    setContextMenuPolicy(Qt::ActionsContextMenu);

    QHeaderView* header = horizontalHeader();
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorShown(true);
    header->setSortIndicatorClearable(true);
    // A click on a heading sorts, and must not select the column.
    disconnect(header, SIGNAL(sectionPressed(int)), this, nullptr);
    disconnect(header, SIGNAL(sectionEntered(int)), this, nullptr);
    connect(header, &QHeaderView::sortIndicatorChanged, this, [this](int column, auto order) {
        m_store.changeListing([&](Listing& listing) {
            listing.sortColumn = column;
            listing.descending = column >= 0 && order == Qt::DescendingOrder;
        });
        scrollToTop();
    });
    connect(&m_store, &RowStore::listingAsked, this, [this, header] {
        const QSignalBlocker quiet(header);
        header->setSortIndicator(m_store.listing().sortColumn, m_store.listing().descending
                                                                   ? Qt::DescendingOrder
                                                                   : Qt::AscendingOrder);
    });
    setIconSize({12, 12});
    setItemDelegateForColumn(
        static_cast<int>(std::ranges::find_if(rowColumns(), &RowColumn::isShare) -
                         rowColumns().begin()),
        new BarCells(this));

    connect(&m_store, &RowStore::listingChanged, this, &RowView::showListing);
    connect(&m_store, &RowStore::selectionChanged, this, [this](const QObject* origin) {
        if (origin != this)
            showSelection(true);
    });
}

void RowView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTableView::selectionChanged(selected, deselected);
    if (m_following)
        return;
    RowIndices rows;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int position = range.top(); position <= range.bottom(); ++position) {
            const TableLine& line = m_store.current()->lines[position];
            std::ranges::copy(
                std::span(m_store.current()->matching).subspan(line.first, line.count),
                std::back_inserter(rows));
        }
    }
    m_store.select(std::move(rows), this);
}

void RowView::mousePressEvent(QMouseEvent* event) {
    const QModelIndex index = indexAt(event->pos());
    const bool isOnIcon =
        index.column() == 0 && event->pos().x() < visualRect(index).left() + 2 * iconSize().width();
    if (!isOnIcon || !toggleGroup(index.row()))
        QTableView::mousePressEvent(event);
}

void RowView::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Space || !toggleGroup(currentIndex().row()))
        QTableView::keyPressEvent(event);
}

bool RowView::toggleGroup(int line) {
    const RowSet& set = *m_store.current();
    if (line < 0 || set.lines[line].groupSize == 0)
        return false;
    const std::string layer = facetValueOf((*set.rows)[set.rowOfLine(line)], Facet::Layer);
    m_store.changeListing([&](Listing& listing) {
        if (listing.openLayers.erase(layer) == 0)
            listing.openLayers.insert(layer);
    });
    return true;
}

void RowView::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (m_model->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(toneColour(Tone::Muted));
    painter.drawText(viewport()->rect(), Qt::AlignCenter,
                     m_store.rows().empty() ? "Workloads appear here, once for each chosen device."
                                            : "No row passes the filter.");
}

void RowView::showListing() {
    const QScopedValueRollback following(m_following, true);
    const auto editedEntry = [this] {
        const bool editing = state() == EditingState && currentIndex().isValid();
        return editing ? m_model->rowAt(currentIndex()).entryId : 0;
    };
    const std::int64_t edited = editedEntry();
    m_model->refresh();
    // An arriving result can sort another row under the editor, which must not change that one.
    if (editedEntry() != edited && indexWidget(currentIndex()))
        closeEditor(indexWidget(currentIndex()), QAbstractItemDelegate::RevertModelCache);

    const std::vector<bool>& filled = m_store.current()->filledColumns;
    for (std::size_t column = 0; column < filled.size(); ++column)
        setColumnHidden(static_cast<int>(column), !filled[column]);
    // Only when the table becomes a different one, so that widths set by hand mostly last.
    const auto contents =
        std::tuple(m_store.rows().size(), filled, m_store.current()->listing.groupsLayers);
    if (std::exchange(m_fitted, contents) != contents)
        fitColumns(this, widestCell(m_store.rows()));
    showSelection(false);
}

void RowView::showSelection(bool reveal) {
    const QScopedValueRollback following(m_following, true);
    std::vector<int> positions;
    for (const std::size_t row : m_store.selection()) {
        if (const int position = m_store.current()->lineOfRow[row]; position >= 0)
            positions.push_back(position);
    }
    selectionModel()->select(rangesOf(positions, *m_model), QItemSelectionModel::ClearAndSelect);
    if (positions.empty() || (!reveal && std::ranges::count(positions, currentIndex().row()) > 0))
        return;
    setAutoScroll(reveal);
    const int sideways = horizontalScrollBar()->value();
    const QModelIndex first =
        m_model->index(positions.front(), std::max(currentIndex().column(), 0));
    selectionModel()->setCurrentIndex(first, QItemSelectionModel::NoUpdate);
    if (reveal)
        scrollTo(first);
    horizontalScrollBar()->setValue(sideways);
    setAutoScroll(true);
}

} // namespace rafter::gui
