#include "app/gui/common/widgets.h"

#include "app/gui/common/text.h"

#include <QActionGroup>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSettings>

namespace rafter::gui {
namespace {

constexpr const char* lastFolderKey = "files/lastFolder";

QFileDialog* fileDialog(QWidget* parent, const QString& title, const QString& filter,
                        const std::function<void(const Paths&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title, lastFolder(), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen] {
        Paths paths;
        for (const QString& file : dialog->selectedFiles())
            paths.push_back(toPath(file));
        if (paths.empty())
            return;
        rememberFolder(pathText(paths.front().parent_path()));
        chosen(paths);
    });
    return dialog;
}

std::function<void(const Paths&)> firstPathTo(const PathHandler& chosen) {
    return [chosen](const Paths& paths) { chosen(paths.front()); };
}

} // namespace

QAction* addCommand(QMenu* menu, const QString& name, const QString& text,
                    const QKeySequence& shortcut, const std::function<void()>& run) {
    QAction* action = menu->addAction(text);
    action->setObjectName(name);
    action->setShortcut(shortcut);
    QObject::connect(action, &QAction::triggered, menu, run);
    return action;
}

void addChoices(QMenu* menu, const QString& name, const std::vector<Choice>& choices,
                const std::function<QString()>& current,
                const std::function<void(const QString&)>& choose) {
    auto* group = new QActionGroup(menu);
    for (const Choice& choice : choices) {
        QAction* action = addCommand(menu, name + '.' + choice.value, choice.text, {},
                                     [choose, value = choice.value] { choose(value); });
        action->setData(choice.value);
        action->setCheckable(true);
        group->addAction(action);
    }
    QObject::connect(menu, &QMenu::aboutToShow, group, [group, current] {
        for (QAction* action : group->actions())
            action->setChecked(action->data() == current());
    });
}

QLabel* plainLabel(const QString& name, const QString& text) {
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    label->setWordWrap(true);
    label->setMinimumWidth(1); // or one long word would widen the window
    label->setText(text);
    return label;
}

QLineEdit* lineEdit(const QString& name, const QString& accessibleName,
                    const QString& placeholder) {
    auto* edit = new QLineEdit;
    identify(edit, name, accessibleName);
    edit->setPlaceholderText(placeholder);
    return edit;
}

QPushButton* pushButton(const QString& name, const QString& text,
                        const std::function<void()>& run) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, run);
    return button;
}

void identify(QWidget* widget, const QString& name, const QString& accessibleName) {
    widget->setObjectName(name);
    widget->setAccessibleName(accessibleName);
}

QString lastFolder() {
    const QString folder = QSettings().value(lastFolderKey).toString();
    return QFileInfo(folder).isDir() ? folder : QDir::currentPath();
}

void rememberFolder(const QString& folder) {
    QSettings().setValue(lastFolderKey, folder);
}

void chooseFiles(QWidget* parent, const QString& title, const QString& filter,
                 const std::function<void(const Paths&)>& chosen) {
    QFileDialog* dialog = fileDialog(parent, title, filter, chosen);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    dialog->open();
}

void chooseFile(QWidget* parent, const QString& title, const QString& filter,
                const PathHandler& chosen) {
    QFileDialog* dialog = fileDialog(parent, title, filter, firstPathTo(chosen));
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void chooseFolder(QWidget* parent, const QString& title, const PathHandler& chosen) {
    QFileDialog* dialog = fileDialog(parent, title, {}, firstPathTo(chosen));
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void chooseNewFile(QWidget* parent, const QString& title, const QString& filter,
                   const QString& suggestedName, const PathHandler& chosen) {
    QFileDialog* dialog = fileDialog(parent, title, filter, firstPathTo(chosen));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestedName).suffix());
    dialog->selectFile(suggestedName);
    dialog->open();
}

} // namespace rafter::gui
