#include "app/gui/files/recent_menu.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"

#include <QFileInfo>
#include <QSettings>

namespace rafter::gui {
namespace {

constexpr const char* recentKey = "files/recent";
constexpr int mostRecentFiles = 10;

} // namespace

RecentMenu::RecentMenu(QMenu* parent, const std::function<void(const std::filesystem::path&)>& open)
    : QMenu("Open &Recent", parent) {
    parent->addMenu(this);
    setToolTipsVisible(true);
    for (int index = 0; index < mostRecentFiles; ++index) {
        addCommand(this, "file.recent." + QString::number(index), {}, {},
                   [this, index, open] { open(toPath(actions()[index]->data().toString())); });
    }
    listFiles();
}

void RecentMenu::remember(const std::filesystem::path& path) {
    QStringList recent = QSettings().value(recentKey).toStringList();
    recent.prepend(QFileInfo(pathText(path)).absoluteFilePath());
    recent.removeDuplicates();
    QSettings().setValue(recentKey, recent.mid(0, mostRecentFiles));
    listFiles();
}

void RecentMenu::listFiles() {
    const QStringList recent = QSettings().value(recentKey).toStringList();
    for (int index = 0; index < mostRecentFiles; ++index) {
        QAction* action = actions()[index];
        const QString path = recent.value(index);
        action->setVisible(!path.isEmpty());
        action->setText(menuText(QFileInfo(path).fileName()));
        action->setToolTip(plainTip(path));
        action->setData(path);
    }
    menuAction()->setEnabled(!recent.isEmpty());
}

} // namespace rafter::gui
