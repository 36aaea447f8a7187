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
    for (const Run& run : session.runs) {
        const RunInfo& info = run.info;
        std::vector<std::string> conditions;
        for (const auto& [key, value] : info.conditions)
            conditions.push_back(std::string(key).append(" ").append(value));
        records.push_back({info.id, nameOf(info.kind), textCell(info.startedAt),
                           textCell(info.deviceId), static_cast<std::int64_t>(run.caseCount()),
                           textCell(info.source), textCell(info.notes),
                           textCell(joinText(conditions, ", "))});
    }
    printTable(tableOf({numberColumn("run"),
                        {"origin"},
                        {"started_at"},
                        {"device"},
                        numberColumn("results"),
                        nameColumn("source"),
                        {"notes"},
                        droppable(1, {"conditions"})},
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
        printNote(session.setting(setting::serving).empty()
                      ? "The session has no workloads to show."
                      : "The session has no workloads, only a serving estimate. Print it with "
                        "`rafter serving --from FILE`.");
    printRows(rows, arguments);
    return exitDone;
}

} // namespace

Command showCommand() {
    return {"show",
            "Print a session: each workload on each device, with its latest measurement",
            "FILE",
            "A .rafter session",
            joinOptions({{{"--runs", "", "List the runs instead"}},
                         sessionRowOptions(),
                         {explainOption(), formatOption()}}),
            {"rafter show work.rafter", "rafter show work.rafter --run 2 --format csv"},
            runShow};
}

} // namespace rafter
