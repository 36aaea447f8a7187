#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/row_output.h"
#include "app/cli/session_rows.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"

#include <iostream>

namespace rafter {
namespace {

void printRuns(const SessionData& session, OutputFormat format) {
    std::vector<std::vector<Cell>> records;
    for (const auto& [info, results] : session.runs) {
        std::vector<std::string> conditions;
        for (const auto& [key, value] : info.conditions)
            conditions.push_back(std::string(key).append(" ").append(value));
        records.push_back({info.id, nameOf(info.kind), textCell(info.startedAt),
                           textCell(info.deviceId), std::ssize(results), textCell(info.source),
                           textCell(info.notes), textCell(joinText(conditions, ", "))});
    }
    writeTable(std::cout,
               tableOf({numberColumn("run"),
                        {"origin"},
                        {"started_at"},
                        {"device"},
                        numberColumn("results"),
                        {"source"},
                        {"notes"},
                        {"conditions"}},
                       std::move(records)),
               format);
}

int runShow(const Arguments& arguments) {
    SessionData session = sessionFrom(arguments);
    if (arguments.has("--runs")) {
        printRuns(session, formatFrom(arguments));
        return exitDone;
    }
    const std::vector<Row> rows = sessionRowsFrom(session, arguments);
    if (rows.empty())
        printNote("The session has no workloads to show.");
    printRows(rows, arguments);
    return exitDone;
}

} // namespace

Command showCommand() {
    return {"show",
            "Print a session: each workload on each device, with its latest measurement",
            "FILE",
            "A .rafter session",
            joinOptions(
                {{{"--runs", "", "List the runs instead"}}, sessionRowOptions(), {formatOption()}}),
            {"rafter show work.rafter", "rafter show work.rafter --run 2 --format csv"},
            runShow};
}

} // namespace rafter
