#include "app/cli/row_output.h"

#include "app/cli/common_options.h"
#include "app/cli/summaries.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/io/write/row_table.h"

#include <algorithm>
#include <iostream>

namespace rafter {

void printRows(const std::vector<Row>& rows, const Arguments& arguments) {
    const OutputFormat format = formatFrom(arguments);
    writeTable(std::cout, rowTable(rows, format), format);
    if (format != OutputFormat::Table) {
        std::ranges::for_each(warningLines(rows), printNote);
    } else if (const std::vector<std::string> lines = summaryLines(rows); !lines.empty()) {
        std::cout << '\n' << joinText(lines, "\n") << '\n';
    }
}

int exitStatusOf(const std::vector<Row>& rows) {
    return std::ranges::any_of(rows, isBroken, &Row::status) ? exitCaseFailed : exitDone;
}

} // namespace rafter
