#pragma once

#include "core/io/write/table.h"

namespace rafter {

// An HTML page that needs no other file and runs no script. All input is escaped, except the SVG of
// a figure.
class HtmlPage {
public:
    HtmlPage(std::string title, std::string byline);

    void addSection(std::string_view title); // listed at the top
    void addHeading(std::string_view title);
    void addParagraph(std::string_view text);
    void addTile(std::string_view title, std::string_view value,
                 std::string_view aside); // in a row
    void addFigure(std::string_view svg, std::string_view caption);

    // Columns that are empty throughout are left out.
    void addTable(const std::vector<Column>& columns,
                  const std::vector<std::vector<std::string>>& records);

    std::string html() const;

private:
    std::string m_title;
    std::string m_byline;
    std::string m_links;
    std::string m_body;
    int m_sectionCount = 0;
};

} // namespace rafter
