#include "core/plot/html_page.h"

#include "core/base/text.h"

#include <QRegularExpression>
#include <QString>

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

constexpr std::string_view pageStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1d232b; background: #fff;
       max-width: 1100px; margin: 2.5em auto; padding: 0 1.5em; overflow-wrap: break-word }
h1 { font-size: 1.9em; line-height: 1.2; margin: 0 }
h2 { margin-top: 2em; padding-bottom: .2em; border-bottom: 1px solid #d5dae0 }
h3 { font-size: 1.05em; margin: 1.6em 0 .4em }
p { margin: .45em 0 }
header p { color: #5d6875 }
nav a { margin-right: 1.4em; color: #0066a0 }
figure { margin: 1.5em 0; break-inside: avoid }
figcaption, .tile { font-size: 0.85em; color: #5d6875; max-width: 960px }
.tile { display: inline-block; margin: 0 3em 1em 0 }
.tile strong { display: block; font-size: 1.9em; color: #1d232b }
figure svg { width: 100%; max-width: 960px; height: auto }
.table { overflow: auto; max-height: 80vh; margin: .6em 0 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .25em 1.1em .25em 0; text-align: left; vertical-align: top; white-space: nowrap }
th { position: sticky; top: 0; background: #fff; box-shadow: inset 0 -1px #8a94a0 }
td { border-bottom: 1px solid #edf0f3 }
.number { text-align: right }
.long { white-space: normal; overflow-wrap: anywhere; min-width: 21em }
@page { size: landscape }
@media print { body { max-width: none; margin: 0; padding: 0 }
               .table { overflow: visible; max-height: none } table { font-size: 10px }
               tr, thead { break-inside: avoid } h2, h3, thead { break-after: avoid }
               th { position: static } nav { display: none } figure svg { max-height: 12cm } }
)";

std::string htmlText(std::string_view text) {
    return QString::fromStdString(validUtf8(text)).toHtmlEscaped().toStdString();
}

// Sentences are shared with the terminal, and so mark commands with `backticks`.
std::string htmlSentence(std::string_view text) {
    static const QRegularExpression command("`([^`]+)`");
    return QString::fromStdString(htmlText(text))
        .replace(command, "<code>\\1</code>")
        .toStdString();
}

std::string htmlCell(std::string_view tag, const Column& column, const std::string& text) {
    const char* style = column.alignRight  ? " class=\"number\""
                        : text.size() > 40 ? " class=\"long\""
                                           : "";
    return fmt::format("<{0}{1}>{2}</{0}>", tag, style, htmlText(text));
}

} // namespace

HtmlPage::HtmlPage(std::string title, std::string byline)
    : m_title(std::move(title)), m_byline(std::move(byline)) {}

void HtmlPage::addSection(std::string_view title) {
    ++m_sectionCount;
    m_links += fmt::format("<a href=\"#section{}\">{}</a> ", m_sectionCount, htmlText(title));
    m_body += fmt::format("<h2 id=\"section{}\">{}</h2>\n", m_sectionCount, htmlText(title));
}

void HtmlPage::addHeading(std::string_view title) {
    m_body += fmt::format("<h3>{}</h3>\n", htmlText(title));
}

void HtmlPage::addParagraph(std::string_view text) {
    if (!text.empty())
        m_body += fmt::format("<p>{}</p>\n", htmlSentence(text));
}

void HtmlPage::addTile(std::string_view title, std::string_view value, std::string_view aside) {
    m_body += fmt::format("<div class=\"tile\">{}<strong>{}</strong>{}</div>\n", htmlText(title),
                          htmlText(value), htmlText(aside));
}

void HtmlPage::addFigure(std::string_view svg, std::string_view caption) {
    m_body += fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n",
                          svg.substr(svg.find("<svg")), htmlText(caption));
}

void HtmlPage::addTable(const std::vector<Column>& columns,
                        const std::vector<std::vector<std::string>>& records) {
    std::vector<std::size_t> used;
    for (std::size_t column = 0; column < columns.size(); ++column) {
        if (std::ranges::any_of(records,
                                [&](const auto& record) { return !record.at(column).empty(); }))
            used.push_back(column);
    }
    if (used.empty())
        return;
    m_body += "<div class=\"table\"><table>\n<thead><tr>";
    for (const std::size_t column : used)
        m_body += htmlCell("th", columns[column], columns[column].name);
    m_body += "</tr></thead>\n";
    for (const std::vector<std::string>& record : records) {
        m_body += "<tr>";
        for (const std::size_t column : used)
            m_body += htmlCell("td", columns[column], record[column]);
        m_body += "</tr>\n";
    }
    m_body += "</table></div>\n";
}

std::string HtmlPage::html() const {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<header><h1>{0}</h1><p>{2}</p><nav>{3}</nav></header>
{4}</body>
</html>
)",
                       htmlText(m_title), pageStyle, htmlText(m_byline), m_links, m_body);
}

} // namespace rafter
