#include "app/cli/terminal.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <thread>

namespace rafter {
namespace {

constexpr const char* clearLine = "\r\033[K";

sem_t interruptSignalled;

std::size_t terminalColumns() {
    winsize size{};
    return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

} // namespace

bool stderrIsTerminal() {
    static const bool terminal = ::isatty(STDERR_FILENO) != 0;
    return terminal;
}

void printNote(std::string_view text) {
    // A name from a file must not be able to send the terminal commands.
    std::string line(text);
    std::ranges::replace_if(
        line, [](char letter) { return letter >= 0 && letter < ' ' && letter != '\n'; }, ' ');
    std::cerr << fmt::format("{}{}\n", stderrIsTerminal() ? clearLine : "", line);
}

std::stop_token interruptToken() {
    static const std::stop_token token = [] {
        std::stop_source source;
        // A handler may only post a semaphore, so a thread passes the signal on.
        ::sem_init(&interruptSignalled, 0, 0);
        std::thread([source] {
            while (::sem_wait(&interruptSignalled) != 0) {
            }
            source.request_stop();
        }).detach();
        struct sigaction action{};
        action.sa_handler = [](int) { ::sem_post(&interruptSignalled); };
        action.sa_flags =
            static_cast<int>(SA_RESTART | SA_RESETHAND); // a second Ctrl-C ends it at once
        ::sigaction(SIGINT, &action, nullptr);
        ::sigaction(SIGTERM, &action, nullptr);
        // Under nohup it must stay ignored.
        if (struct sigaction old{};
            ::sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
            ::sigaction(SIGHUP, &action, nullptr);
        return source.get_token();
    }();
    return token;
}

ProgressBar::~ProgressBar() {
    if (stderrIsTerminal())
        std::cerr << clearLine;
}

void ProgressBar::show(double fraction, std::string_view label) {
    constexpr std::size_t width = 24;
    const auto now = std::chrono::steady_clock::now();
    if (!stderrIsTerminal() || now - m_lastDrawn < std::chrono::milliseconds(30))
        return;
    m_lastDrawn = now;
    fraction = std::clamp(fraction, 0.0, 1.0);
    const std::string done(static_cast<std::size_t>(fraction * width), '#');
    const std::size_t room = std::max(terminalColumns(), width + 10) - width - 10;
    std::cerr << fmt::format("{}[{:.<{}}] {:3.0f}% {}", clearLine, done, width, 100 * fraction,
                             elided(label, room));
}

} // namespace rafter
