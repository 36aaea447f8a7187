#pragma once

#include "app/gui/common/text_grid.h"
#include "app/gui/workbench.h"

namespace rafter::gui {

// The rows that the RowStore lists. The store sorts and filters them, since that takes a pass over
// all rows.
class RowModel : public FlatModel {
public:
    static constexpr int barRole = Qt::UserRole; // the part of the cell that a bar fills

    RowModel(const Workbench& bench, QObject* parent);

    void refresh();

    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int column, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

    const Row& rowAt(const QModelIndex& index) const;

private:
    QString editText(const QModelIndex& index) const;

    Workbench m_bench;
    std::shared_ptr<const RowSet> m_set;
};

std::optional<Tone> verdictTone(const Row& row);

} // namespace rafter::gui
