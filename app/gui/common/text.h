#pragma once

#include "core/io/write/table.h"

#include <QString>
#include <QStringList>

#include <filesystem>

// The core's text in Qt's widgets, where a name such as <b> or =1+1 must stay text.
namespace rafter::gui {

QString toQt(std::string_view text);
QStringList toQtList(const std::vector<std::string>& lines);
QString pathText(const std::filesystem::path& path);
std::filesystem::path toPath(const QString& text);

QString escaped(std::string_view text);                  // for rich text
QString plainTip(const QString& text);                   // Qt guesses whether a tooltip is markup
QString menuText(const QString& text);                   // short, and with no accidental mnemonic
QString counted(std::size_t count, const QString& noun); // "1 run", "1,024 runs"
QString localTime(const std::string& isoTime);
QString cellText(const Cell& cell);

// For pasting into a spreadsheet.
QString tabSeparated(const Table& table);

} // namespace rafter::gui
