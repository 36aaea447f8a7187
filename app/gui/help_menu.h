#pragma once

class QMenu;
class QWidget;

namespace rafter::gui {

void fillHelpMenu(QMenu* menu, QWidget* window);

} // namespace rafter::gui
