#pragma once

namespace rafter {

// Opens the window, on the file in argv[1] if there is one, and returns its exit status.
int runWindow(int argc, char** argv);

} // namespace rafter
