#include "app/gui/common/check_list_button.h"

#include "app/gui/common/text.h"
#include "app/gui/common/theme.h"
#include "app/gui/common/widgets.h"

#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QScreen>
#include <QTreeWidget>

namespace rafter::gui {

CheckListButton::CheckListButton(const QString& name, const QString& noun)
    : m_noun(noun),
      m_filter(lineEdit(name + "Filter", "Find a " + noun, "Type to find, Enter to tick")),
      m_list(new QTreeWidget) {
    identify(this, name, "Choose " + noun + "s");
    setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setFocusPolicy(Qt::TabFocus);

    auto* frame = new QFrame(this, Qt::Popup);
    frame->setFrameShape(QFrame::StyledPanel);
    frame->setAttribute(Qt::WA_NoMouseReplay);
    m_popup = frame;
    identify(m_list, name + "List", noun + "s");
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->header()->setStretchLastSection(false);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* column = new QVBoxLayout(m_popup);
    column->setContentsMargins(6, 6, 6, 6);
    column->addWidget(m_filter);
    column->addWidget(m_list);
    column->addLayout(new QHBoxLayout);

    m_filter->installEventFilter(this);
    connect(this, &QToolButton::clicked, this, &CheckListButton::openList);
    connect(m_filter, &QLineEdit::textChanged, this, &CheckListButton::filter);
    connect(m_list, &QTreeWidget::itemClicked, this, &CheckListButton::toggleItem);
    refresh();
}

void CheckListButton::setItems(std::vector<CheckItem> items) {
    m_items = std::move(items);
    refresh();
}

void CheckListButton::setChosen(const QStringList& ids) {
    m_chosen = ids;
    refresh();
}

void CheckListButton::setCaption(const QString& caption) {
    m_caption = caption;
    refresh();
}

void CheckListButton::addFooter(QAction* action) {
    m_popup->layout()->itemAt(2)->layout()->addWidget(
        pushButton(action->objectName(), action->text(), [this, action] {
            m_popup->hide();
            action->trigger();
        }));
}

bool CheckListButton::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::KeyPress)
        return QToolButton::eventFilter(watched, event);
    const int key = static_cast<QKeyEvent*>(event)->key();
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
        QApplication::sendEvent(m_list, event);
        return true;
    }
    if (key != Qt::Key_Return && key != Qt::Key_Enter)
        return false;
    toggleItem(m_list->currentItem());
    m_filter->selectAll();
    return true;
}

void CheckListButton::openList() {
    m_list->clear();
    for (const CheckItem& item : m_items) {
        auto* line = new QTreeWidgetItem(m_list, {item.text.left(60), item.detail.left(50)});
        line->setData(0, Qt::UserRole, item.id);
        line->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable); // a click anywhere ticks it
        line->setForeground(1, toneColour(Tone::Muted));
        line->setToolTip(0, plainTip(item.tip));
    }
    refresh();
    m_filter->clear();

    const int lines = std::clamp(m_list->topLevelItemCount(), 3, 28);
    m_list->setFixedHeight(lines * std::max(m_list->sizeHintForRow(0), 16) + 6);
    m_list->header()->resizeSections(QHeaderView::ResizeToContents);
    m_list->setFixedWidth(std::max(m_list->header()->length() + 24, 320));
    m_popup->adjustSize();
    const QRect room = screen()->availableGeometry();
    const QPoint below = mapToGlobal(rect().bottomLeft());
    m_popup->move(std::max(room.left(), std::min(below.x(), room.right() - m_popup->width())),
                  std::max(room.top(), std::min(below.y(), room.bottom() - m_popup->height())));
    m_popup->show();
    m_filter->setFocus();
}

void CheckListButton::filter(const QString& text) {
    QTreeWidgetItem* first = nullptr;
    for (int index = 0; index < m_list->topLevelItemCount(); ++index) {
        QTreeWidgetItem* line = m_list->topLevelItem(index);
        const QString id = line->data(0, Qt::UserRole).toString();
        line->setHidden(!(id + ' ' + line->text(0)).contains(text.trimmed(), Qt::CaseInsensitive));
        if (!line->isHidden() && (!first || id.compare(text.trimmed(), Qt::CaseInsensitive) == 0))
            first = line;
    }
    m_list->setCurrentItem(text.isEmpty() ? nullptr : first);
}

void CheckListButton::toggleItem(const QTreeWidgetItem* item) {
    if (!item)
        return;
    const QString id = item->data(0, Qt::UserRole).toString();
    if (!m_chosen.removeOne(id))
        m_chosen << id;
    refresh();
    emit chosenChanged(m_chosen);
}

void CheckListButton::refresh() {
    for (int index = 0; index < m_list->topLevelItemCount(); ++index) {
        QTreeWidgetItem* line = m_list->topLevelItem(index);
        const bool ticked = m_chosen.contains(line->data(0, Qt::UserRole).toString());
        line->setCheckState(0, ticked ? Qt::Checked : Qt::Unchecked);
    }
    if (!m_caption.isEmpty())
        return setText(menuText(m_caption) + " ▾");
    QStringList names;
    for (const QString& id : m_chosen) {
        const auto item = std::ranges::find(m_items, id, &CheckItem::id);
        names << (item == m_items.end() ? id : item->text);
    }
    QString summary = names.isEmpty() ? "Choose a " + m_noun : names.join(", ");
    if (summary.size() > 34)
        summary = names.size() > 1 ? counted(names.size(), m_noun) : summary.left(32) + "…";
    setText(menuText(summary) + " ▾");
    setAccessibleDescription(names.join(", "));
}

} // namespace rafter::gui
