#include "core/workload/suites.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/terminal.h"

#include <iostream>

namespace rafter {
namespace {

int runSuites(const Arguments& arguments) {
    std::vector<std::vector<Cell>> records;
    for (const Suite& suite : allSuites())
        records.push_back(
            {suite.name, std::ssize(expandRows(suiteRows(suite.name), {})), suite.summary});
    printTable(tableOf({{"name"}, numberColumn("workloads"), {"summary"}}, std::move(records)),
               formatFrom(arguments));
    return exitDone;
}

} // namespace

Command suitesCommand() {
    return {"suites", "List the built-in sets of shapes", "", "", {formatOption()}, {}, runSuites};
}

} // namespace rafter
