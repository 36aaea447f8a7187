#include "app/cli/terminal.h"

#include "core/base/text.h"
#include "core/base/text_fitting.h"
#include "core/io/write/aligned_table.h"

#include <fmt/format.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>

namespace rafter {
namespace {

constexpr const char* clearLine = "\r\033[K";

sem_t interruptSignalled;

std::optional<std::size_t> columnsOf(int descriptor) {
    winsize size{};
    if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return std::nullopt;
    return size.ws_col;
}

std::size_t outputWidth() {
    constexpr std::int64_t narrowest = 20;
    const char* wanted = std::getenv("COLUMNS");
    if (const auto columns = parseInteger(wanted ? wanted : ""); columns >= narrowest)
        return *columns;
    return columnsOf(STDOUT_FILENO).value_or(anyWidth);
}

} // namespace

bool stderrIsTerminal() {
    static const bool terminal = ::isatty(STDERR_FILENO) != 0;
    return terminal;
}

void printNote(std::string_view text) {
    std::cerr << fmt::format("{}{}\n", stderrIsTerminal() ? clearLine : "",
                             withoutControlCodes(text));
}

void printText(std::string_view text) {
    std::cout << wrapped(withoutControlCodes(text), outputWidth()) << '\n';
}

void printTable(const Table& table, OutputFormat format) {
    if (format == OutputFormat::Table)
        writeAligned(std::cout, table, outputWidth());
    else
        writeTable(std::cout, table, format);
}

void printSection(const AdviceSection& section) {
    const std::string& heading = section.answer.empty() ? section.title : section.answer;
    if (!heading.empty())
        printText(heading + "\n");
    if (!section.records.empty()) {
        printTable(tableOf(section));
        std::cout << '\n';
    }
    if (!section.lines.empty())
        printText(joinText(section.lines, "\n") + "\n");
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
    const std::size_t room =
        std::max(columnsOf(STDERR_FILENO).value_or(80), width + 10) - width - 10;
    std::cerr << fmt::format("{}[{:.<{}}] {:3.0f}% {}", clearLine, done, width, 100 * fraction,
                             elided(label, room));
}

} // namespace rafter
