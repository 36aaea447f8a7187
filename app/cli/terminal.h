#pragma once

#include "core/advice/advice_tables.h"
#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

// What goes to stdout and stderr, and Ctrl-C.
namespace rafter {

bool stderrIsTerminal();
void printNote(std::string_view text);

// These print to stdout. Output for people is fitted to the terminal's width, or to $COLUMNS.
void printText(std::string_view text);
void printTable(const Table& table, OutputFormat format = OutputFormat::Table);
// Prints the section's answer, title, table and lines, with an empty line after each.
void printSection(const AdviceSection& section);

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
