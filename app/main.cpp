#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "app/gui/launch.h"
#include "core/base/files.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>

namespace {

bool asksForWindow(int argc, char** argv) {
    if (argc < 2)
        return true;
    const std::string first = argv[1];
    const auto& commands = rafter::allCommands();
    if (std::ranges::find(commands, first, &rafter::Command::name) != commands.end())
        return false;
    std::error_code ignored;
    return first.ends_with(".rafter") || std::filesystem::exists(first, ignored);
}

#ifdef RAFTER_WINDOW
bool hasDisplay() {
    return std::ranges::any_of(
        std::initializer_list<const char*>{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
        [](const char* name) {
            const char* value = std::getenv(name);
            return value && *value;
        });
}
#endif

} // namespace

int main(int argc, char** argv) {
    rafter::reserveStandardDescriptors();
    // A file-size limit should give a failed write with a message, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
    if (!asksForWindow(argc, argv))
        return rafter::runCommandLine(argc, argv);
#ifdef RAFTER_WINDOW
    if (hasDisplay())
        return rafter::runWindow(argc, argv);
    rafter::printNote("The window needs a display, and there is none.");
#else
    rafter::printNote("This Rafter was built without the window.");
#endif
    rafter::printNote("Try `rafter demo`, `rafter show FILE.rafter` or `rafter --help`.");
    return rafter::exitBadInput;
}
