#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/plot/export.h"
#include "core/workload/suites.h"

#include <fmt/format.h>

namespace rafter {
namespace {

int runDemo(const Arguments& arguments) {
    const std::filesystem::path folder = arguments.value("--output").value_or(".");
    if (folder == "-")
        throw InputError("-o needs a folder, and cannot write to stdout.");
    std::error_code failure;
    if (std::filesystem::create_directories(folder, failure); failure)
        throw InputError(fmt::format("Cannot create {}: {}.", folder.string(), failure.message()));
    const std::filesystem::path session = folder / "demo.rafter";
    const std::filesystem::path plot = folder / "demo.png";

    Arguments withSession = arguments;
    withSession.options["--session"] = {session.string()};
    const MeasureOutcome outcome =
        measure({.targets = {targetFrom(arguments)}, .shapes = {expandRows(suiteRows("demo"), {})}},
                longContext(withSession));
    const int status = printOutcome(outcome, 1, arguments);
    if (outcome.runs.front().ending != MeasuredRun::Ending::Done)
        return status;
    exportRoofline(outcome.rows(), plot);
    printNote(fmt::format("\nThe roofline is in {}.\nOpen the session with: rafter {}",
                          plot.string(), session.string()));
    return status;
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
             {explainOption(), formatOption()}}),
        {"rafter demo -o /tmp/demo"},
        runDemo};
}

} // namespace rafter
