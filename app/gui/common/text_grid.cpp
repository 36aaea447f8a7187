#include "app/gui/common/text_grid.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QStyledItemDelegate>

namespace rafter::gui {

namespace {

// Keeps a figure clear of the words in the next column.
class PaddedCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->text = ' ' + option->text + ' ';
    }
};

} // namespace

void styleTable(QTableView* table) {
    table->setItemDelegate(new PaddedCells(table));
    table->setSelectionBehavior(QAbstractItemView::SelectRows);
    table->setAlternatingRowColors(true);
    table->setShowGrid(false);
    table->setWordWrap(false);
    table->setTabKeyNavigation(false);
    table->setFrameShape(QFrame::NoFrame);
    table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table->verticalHeader()->hide();
    table->verticalHeader()->setMinimumSectionSize(1);
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 6);
    QHeaderView* header = table->horizontalHeader();
    header->setHighlightSections(false);
    header->setResizeContentsPrecision(60);
    // A header that shares the selection walks all of it each time it paints a section.
    header->setSelectionModel(new QItemSelectionModel(table->model(), header));
}

void fitColumns(QTableView* table, int mostCharacters) {
    const int widest = table->fontMetrics().horizontalAdvance('x') * mostCharacters;
    const int count = table->model()->columnCount();
    for (int column = 0; column < count; ++column) {
        if (table->isColumnHidden(column))
            continue;
        table->resizeColumnToContents(column);
        if (column + 1 < count)
            table->setColumnWidth(column, std::min(table->columnWidth(column), widest));
    }
}

void FlatModel::replaceRows(int count, const std::function<void()>& swap) {
    if (count < m_rowCount) {
        beginRemoveRows({}, count, m_rowCount - 1);
        m_rowCount = count;
        endRemoveRows();
    }
    swap();
    if (m_rowCount > 0)
        emit dataChanged(index(0, 0), index(m_rowCount - 1, columnCount() - 1));
    if (count > m_rowCount) {
        beginInsertRows({}, m_rowCount, count - 1);
        m_rowCount = count;
        endInsertRows();
    }
}

void FlatModel::resetRows(int count, const std::function<void()>& swap) {
    beginResetModel();
    swap();
    m_rowCount = count;
    endResetModel();
}

class TextGrid::Model : public FlatModel {
public:
    using FlatModel::FlatModel;

    const AdviceSection& section() const { return *m_section; }

    void setSection(SharedSection section) {
        const bool alike = std::ranges::equal(section->columns, m_section->columns, {},
                                              &Column::name, &Column::name);
        const int count = static_cast<int>(section->records.size());
        const auto swap = [&] { m_section = std::move(section); };
        if (alike)
            replaceRows(count, swap);
        else
            resetRows(count, swap);
    }

    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_section->columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid())
            return {};
        if (role == Qt::TextAlignmentRole)
            return alignment(index.column());
        const QString text = toQt(m_section->records[index.row()].at(index.column()));
        if (role == Qt::ToolTipRole && text.size() > 24)
            return plainTip(text);
        return role == Qt::DisplayRole ? text : QVariant();
    }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || column < 0 || column >= columnCount({}))
            return {};
        if (role == Qt::TextAlignmentRole)
            return alignment(column);
        return role == Qt::DisplayRole ? toQt(m_section->columns[column].name) : QVariant();
    }

private:
    QVariant alignment(int column) const {
        const bool right = m_section->columns[column].alignRight;
        return (Qt::AlignVCenter | (right ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    }

    SharedSection m_section = std::make_shared<AdviceSection>();
};

TextGrid::TextGrid(const QString& name, const QString& accessibleName) : m_model(new Model(this)) {
    identify(this, name, accessibleName);
    setModel(m_model);
    styleTable(this);
}

void TextGrid::setSection(SharedSection section) {
    m_model->setSection(std::move(section));
    fitColumns(this);
}

const AdviceSection& TextGrid::section() const {
    return m_model->section();
}

bool TextGrid::event(QEvent* event) {
    const bool isKey =
        event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
    if (!isKey || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy))
        return QTableView::event(event);
    if (event->type() == QEvent::KeyPress)
        copy();
    event->accept();
    return true;
}

void TextGrid::copy() const {
    AdviceSection part{.columns = section().columns};
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            part.records.push_back(section().records[row]);
    }
    QApplication::clipboard()->setText(
        tabSeparated(tableOf(part.records.empty() ? section() : part)));
}

} // namespace rafter::gui
