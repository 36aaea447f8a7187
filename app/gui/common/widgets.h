#pragma once

#include <QKeySequence>
#include <QString>

#include <filesystem>
#include <functional>
#include <vector>

class QAction;
class QLabel;
class QLineEdit;
class QMenu;
class QPushButton;
class QWidget;

namespace rafter::gui {

// `name` is the object name, by which links and tests find it.
QAction* addCommand(QMenu* menu, const QString& name, const QString& text,
                    const QKeySequence& shortcut, const std::function<void()>& run);

// Radio items. Each action's data is its value.
struct Choice {
    QString value;
    QString text;
};
void addChoices(QMenu* menu, const QString& name, const std::vector<Choice>& choices,
                const std::function<QString()>& current,
                const std::function<void(const QString& value)>& choose);

QLabel* plainLabel(const QString& name, const QString& text = {});
QLineEdit* lineEdit(const QString& name, const QString& accessibleName, const QString& placeholder);
QPushButton* pushButton(const QString& name, const QString& text, const std::function<void()>& run);
void identify(QWidget* widget, const QString& name, const QString& accessibleName);

QString lastFolder();
void rememberFolder(const QString& folder);

// These return at once, and start in the folder that was used last.
using Paths = std::vector<std::filesystem::path>;
using PathHandler = std::function<void(const std::filesystem::path& path)>;
void chooseFiles(QWidget* parent, const QString& title, const QString& filter,
                 const std::function<void(const Paths& paths)>& chosen);
void chooseFile(QWidget* parent, const QString& title, const QString& filter,
                const PathHandler& chosen);
void chooseFolder(QWidget* parent, const QString& title, const PathHandler& chosen);
void chooseNewFile(QWidget* parent, const QString& title, const QString& filter,
                   const QString& suggestedName, const PathHandler& chosen);

} // namespace rafter::gui
