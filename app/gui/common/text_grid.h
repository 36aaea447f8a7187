#pragma once

#include "core/advice/advice_tables.h"

#include <QAbstractTableModel>
#include <QTableView>

namespace rafter::gui {

// Gives a table compact rows that are selected whole. Tab leaves the table instead of walking
// through it.
void styleTable(QTableView* table);
void fitColumns(QTableView* table, int mostCharacters = 36);

// A flat model whose row count can change while views keep their place.
class FlatModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : m_rowCount;
    }

protected:
    // `swap` must put the new data in place. That data has `count` rows and the same columns.
    void replaceRows(int count, const std::function<void()>& swap);
    void resetRows(int count, const std::function<void()>& swap);

private:
    int m_rowCount = 0;
};

using SharedSection = std::shared_ptr<const AdviceSection>;

// Ready-made text in columns. Copy takes the selected rows, or all of them.
class TextGrid : public QTableView {
public:
    TextGrid(const QString& name, const QString& accessibleName);

    void setSection(SharedSection section);
    const AdviceSection& section() const;

protected:
    bool event(QEvent* event) override;

private:
    class Model;
    void copy() const;

    Model* m_model;
};

} // namespace rafter::gui
