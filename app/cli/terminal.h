#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

// What goes to stderr, and Ctrl-C.
namespace rafter {

bool stderrIsTerminal();
void printNote(std::string_view text);

// From the first call on, SIGINT, SIGTERM and SIGHUP stop this token and no longer end the program.
std::stop_token interruptToken();

// Draws only on a terminal, and clears its line when destroyed.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void show(double fraction, std::string_view label);

private:
    std::chrono::steady_clock::time_point m_lastDrawn;
};

} // namespace rafter
