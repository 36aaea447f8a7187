#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/row_output.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/plot/export.h"
#include "core/workload/suites.h"

#include <fmt/format.h>

namespace rafter {
namespace {

int runDemo(const Arguments& arguments) {
    const std::filesystem::path folder = arguments.value("--output").value_or(".");
    std::error_code failure;
    if (std::filesystem::create_directories(folder, failure); failure)
        throw InputError(fmt::format("Cannot create {}: {}.", folder.string(), failure.message()));
    const std::filesystem::path session = folder / "demo.rafter";
    const std::filesystem::path plot = folder / "demo.png";

    Arguments withSession = arguments;
    withSession.options["--session"] = {session.string()};
    const MeasuredRun measured = measureWithProgress(
        MeasureJob{.target = targetFrom(arguments), .workloads = expandRows(suiteRows("demo"), {})},
        withSession);
    const std::vector<Row> rows = runRows(measured.run, &measured.device);
    printRows(rows, arguments);
    if (const int status = noteEarlyEnd(measured, arguments); status != exitDone)
        return status;
    exportRoofline(rows, plot);
    printNote(fmt::format("\nThe roofline is in {}.\nOpen the session with: rafter {}",
                          plot.string(), session.string()));
    return exitStatusOf(rows);
}

} // namespace

Command demoCommand() {
    return {
        "demo",
        "Measure a small suite here, and write demo.rafter and demo.png",
        "",
        "",
        joinOptions(
            {{{"--output", "DIR", "The folder to write to; the current one by default", {}, "-o"}},
             targetOptions(),
             {formatOption()}}),
        {"rafter demo -o /tmp/demo"},
        runDemo};
}

} // namespace rafter
