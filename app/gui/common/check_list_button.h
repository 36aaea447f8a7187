#pragma once

#include <QToolButton>

class QAction;
class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace rafter::gui {

struct CheckItem {
    QString id;
    QString text;
    QString detail;
    QString tip;
};

// A button that names what is chosen, over a list that stays open while items are ticked.
class CheckListButton : public QToolButton {
    Q_OBJECT

public:
    CheckListButton(const QString& name, const QString& noun);

    void setItems(std::vector<CheckItem> items);
    void setChosen(const QStringList& ids);
    const QStringList& chosen() const { return m_chosen; } // in the order of choosing
    void addFooter(QAction* action);

    void setCaption(const QString& caption); // in place of the names of what is chosen

signals:
    void chosenChanged(const QStringList& ids); // emitted only for the user's changes

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void openList();
    void filter(const QString& text);
    void toggleItem(const QTreeWidgetItem* item);
    void refresh();

    QString m_noun;
    QString m_caption;
    std::vector<CheckItem> m_items;
    QStringList m_chosen;
    QWidget* m_popup;
    QLineEdit* m_filter;
    QTreeWidget* m_list;
};

} // namespace rafter::gui
