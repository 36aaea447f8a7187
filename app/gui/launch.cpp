#include "app/gui/launch.h"

#include "app/gui/common/text.h"
#include "app/gui/main_window.h"
#include "core/base/resources.h"

#include <QApplication>

namespace rafter {

void describeApplication() {
    QApplication::setOrganizationName("rafter");
    QApplication::setApplicationName("rafter");
    QApplication::setApplicationVersion(gui::toQt(rafterVersion()));
    QApplication::setDesktopFileName("rafter");
    QApplication::setWindowIcon(gui::applicationIcon());
    gui::applyTheme(gui::themeChoice());
}

int runWindow(int argc, char** argv) {
    const QApplication application(argc, argv);
    describeApplication();
    gui::MainWindow window(argc > 1 ? std::optional<std::filesystem::path>(argv[1]) : std::nullopt);
    window.show();
    return QApplication::exec();
}

} // namespace rafter
