#include "app/gui/table/row_model.h"

#include "app/gui/common/text.h"
#include "app/gui/document/word_edits.h"
#include "app/gui/table/row_columns.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/variant.h"
#include "core/workload/words.h"

namespace rafter::gui {
namespace {

QVariant columnAlignment(const RowColumn& column) {
    return (Qt::AlignVCenter | (column.isNumber() ? Qt::AlignRight : Qt::AlignLeft)).toInt();
}

std::optional<Tone> cellTone(const Row& row, const RowColumn& column) {
    if (row.status != Status::Ok)
        return row.status == Status::Unsupported ? Tone::Muted : Tone::Bad;
    return column.name == "verdict" ? verdictTone(row) : std::nullopt;
}

QVariant shareData(float share, int role) {
    if (share > 0 && role == RowModel::barRole)
        return share;
    return share > 0 && role == Qt::DisplayRole ? toQt(formatPercent(share)) : QVariant();
}

// Every line has one, if only an empty one, so that the names line up.
QVariant foldIcon(const TableLine& line) {
    return icon(line.groupSize == 0 ? Glyph::None
                : line.count > 1    ? Glyph::Folded
                                    : Glyph::Unfolded,
                Tone::Muted);
}

std::vector<Workload> editedWorkloads(Workload workload, const std::string& key,
                                      const std::string& text) {
    if (key.empty())
        return keepingName(parseWorkloads(text), workload);
    if (key != "name")
        return withWord(workload, key, text);
    workload.name = text;
    return {workload};
}

} // namespace

std::optional<Tone> verdictTone(const Row& row) {
    if (!row.speedup || row.speedup->verdict == Verdict::NoGain)
        return std::nullopt;
    if (row.speedup->verdict == Verdict::TooClose)
        return Tone::Warning;
    return row.speedup->verdict == Verdict::Faster ? Tone::Good : Tone::Bad;
}

RowModel::RowModel(const Workbench& bench, QObject* parent)
    : FlatModel(parent), m_bench(bench), m_set(bench.rows.current()) {}

void RowModel::refresh() {
    const auto& next = m_bench.rows.current();
    replaceRows(static_cast<int>(next->lines.size()), [&] { m_set = next; });
}

int RowModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rowColumns().size());
}

QVariant RowModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const Row& row = rowAt(index);
    const RowColumn& column = rowColumns()[index.column()];
    if (column.isShare && role != Qt::TextAlignmentRole)
        return shareData(m_set->sifted->shares[m_set->rowOfLine(index.row())], role);
    switch (role) {
    case Qt::DecorationRole:
        return index.column() == 0 && m_set->listing.groupsLayers
                   ? foldIcon(m_set->lines[index.row()])
                   : QVariant();
    case Qt::DisplayRole:
        // The words that make a variant come last in the shape, where a narrow column cuts them.
        return toQt(column.name == "recipe" && row.workload.recipe
                        ? recipeVariantLabel(row.workload)
                        : elided(column.text(row), 200));
    case Qt::EditRole:
        return editText(index);
    case Qt::ToolTipRole:
        return !column.isNumber() ? plainTip(toQt(column.text(row))) : QString();
    case Qt::TextAlignmentRole:
        return columnAlignment(column);
    case Qt::ForegroundRole:
        if (const std::optional<Tone> tone = cellTone(row, column))
            return toneColour(*tone);
        return {};
    default:
        return {};
    }
}

QVariant RowModel::headerData(int column, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || column < 0 || column >= columnCount({}))
        return {};
    const RowColumn& described = rowColumns()[column];
    if (role == Qt::TextAlignmentRole)
        return columnAlignment(described);
    if (role == Qt::ToolTipRole)
        return toQt(described.help) +
               (described.editedWord ? ". Double-click a cell to change it" : "");
    return role == Qt::DisplayRole ? toQt(described.title) : QVariant();
}

Qt::ItemFlags RowModel::flags(const QModelIndex& index) const {
    const bool editable =
        index.isValid() && rowColumns()[index.column()].editedWord && rowAt(index).entryId != 0;
    return FlatModel::flags(index) | (editable ? Qt::ItemIsEditable : Qt::NoItemFlags);
}

bool RowModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    const QString text = value.toString().trimmed();
    if (role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable) ||
        text == editText(index))
        return false;
    const RowColumn& column = rowColumns()[index.column()];
    m_bench.document.rewriteEntries(
        "Change " + toQt(column.title), {rowAt(index).entryId},
        [key = std::string(column.editedWord), words = text.toStdString()](const Workload& old) {
            return editedWorkloads(old, key, words);
        });
    return true;
}

const Row& RowModel::rowAt(const QModelIndex& index) const {
    return (*m_set->rows)[m_set->rowOfLine(index.row())];
}

QString RowModel::editText(const QModelIndex& index) const {
    const Row& row = rowAt(index);
    const RowColumn& column = rowColumns()[index.column()];
    const Entry* entry = column.editedWord ? m_bench.document.entry(row.entryId) : nullptr;
    if (entry && *column.editedWord == '\0')
        return toQt(wordsWithoutName(entry->workload));
    if (entry && column.isNumber())
        return QString::number(entry->workload.count);
    return toQt(column.text(row));
}

} // namespace rafter::gui
