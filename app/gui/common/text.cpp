#include "app/gui/common/text.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <QDateTime>
#include <QFile>
#include <QLocale>

namespace rafter::gui {
namespace {

QString spreadsheetCell(const Cell& cell, const Column& column) {
    const QString text = cellText(cell).simplified();
    const bool needsGuard = std::holds_alternative<std::string>(cell) &&
                            (text.startsWith('"') || looksLikeFormula(text.toStdString(), column));
    return needsGuard ? "'" + text : text;
}

} // namespace

QString toQt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

QStringList toQtList(const std::vector<std::string>& lines) {
    QStringList list;
    for (const std::string& line : lines)
        list << toQt(line);
    return list;
}

QString pathText(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

std::filesystem::path toPath(const QString& text) {
    return QFile::encodeName(text).toStdString();
}

QString escaped(std::string_view text) {
    return toQt(text).toHtmlEscaped();
}

QString plainTip(const QString& text) {
    if (text.isEmpty())
        return {};
    return "<qt>" + text.left(2000).toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

QString menuText(const QString& text) {
    return toQt(elided(text.toStdString(), 60)).replace('&', "&&");
}

QString counted(std::size_t count, const QString& noun) {
    return toQt(countOf(count, noun.toStdString()));
}

QString localTime(const std::string& isoTime) {
    const QDateTime time = QDateTime::fromString(toQt(isoTime), Qt::ISODate);
    return time.isValid() ? time.toLocalTime().toString("yyyy-MM-dd hh:mm") : toQt(isoTime);
}

QString cellText(const Cell& cell) {
    if (const auto* integer = std::get_if<std::int64_t>(&cell))
        return QString::number(*integer);
    if (const auto* number = std::get_if<double>(&cell))
        return QString::number(*number, 'g', 10);
    const auto* words = std::get_if<std::string>(&cell);
    return words ? toQt(*words) : QString();
}

QString tabSeparated(const Table& table) {
    QString text;
    const auto appendLine = [&](const std::vector<Cell>& cells) {
        QStringList line;
        for (std::size_t column = 0; column < cells.size(); ++column) {
            if (!table.columns[column].nested)
                line << spreadsheetCell(cells[column], table.columns[column]);
        }
        text += line.join('\t') + '\n';
    };
    std::vector<Cell> header;
    header.reserve(table.columns.size());
    for (const Column& column : table.columns)
        header.emplace_back(column.name);
    appendLine(header);
    for (std::size_t index = 0; index < table.recordCount; ++index)
        appendLine(table.record(index));
    return text;
}

} // namespace rafter::gui
