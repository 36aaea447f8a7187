#pragma once

namespace rafter {

// Opens the window, on the file in argv[1] if there is one, and returns its exit status.
int runWindow(int argc, char** argv);

// Gives the QApplication its name, icon and theme, for whoever opens a MainWindow another way.
void describeApplication();

} // namespace rafter
