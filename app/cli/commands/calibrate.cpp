#include "app/cli/calibration_times.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/measuring.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/io/write/calibration_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

// Returns whether any case failed or was incorrect.
bool noteBrokenCases(const Run& run) {
    const auto broke = [](const auto& result) { return isBroken(result->status); };
    const auto first = std::ranges::find_if(run.results, broke);
    if (first != run.results.end())
        printNote(fmt::format("{} cases failed or were incorrect, and are left out. The first: {}",
                              std::ranges::count_if(run.results, broke), (*first)->message));
    return first != run.results.end();
}

int runCalibrate(const Arguments& arguments) {
    const bool hasFile = !arguments.positional.empty();
    if (hasFile == namesTarget(arguments))
        throw InputError(
            "Give either a file of timings, as in 'rafter calibrate times.csv --device "
            "h100-sxm', or where to measure, as in 'rafter calibrate --on cpu'.");
    for (const char* flag :
         hasFile ? std::vector{"--seconds", "--cache", "--sustained", "--deadline", "--session"}
                 : std::vector{"--device", "--time-unit"}) {
        if (arguments.has(flag))
            throw InputError(fmt::format("{} goes with {}.", flag, hasFile ? "--on" : "a file"));
    }
    const DeviceRuns timed = hasFile ? runsFromFile(arguments) : runsFromTarget(arguments);
    const int status = !hasFile && noteBrokenCases(timed.runs.front()) ? exitCaseFailed : exitDone;
    const std::vector<TimedWorkload> times =
        timesOf(timed.runs, arguments.value("--library").value_or(""),
                arguments.value("--source").value_or(""));
    const CalibrationOutcome outcome = [&] {
        ProgressBar bar;
        return calibrate(times, timed.device, bar.progress("fitting"));
    }();
    for (const std::string& note : outcome.notes)
        printNote(note);
    const OutputFormat format = formatFrom(arguments);
    writeTable(std::cout, calibrationTable(outcome, format), format);
    if (arguments.has("--dry-run"))
        return status;

    const std::filesystem::path path =
        arguments.value("--output").value_or(userCalibrationPath(timed.device).string());
    saveCalibration(outcome.calibration, path);
    printNote(arguments.has("--output")
                  ? fmt::format("Wrote {}.", path.string())
                  : fmt::format("Estimates for {} now use {}. Delete it to go back.",
                                timed.device.id, path.string()));
    return status;
}

} // namespace

Command calibrateCommand() {
    return {.name = "calibrate",
            .summary = "Fit the estimate to timings, and report its cross-validated error",
            .positionalName = "FILE [WORDS]",
            .positionalHelp = "a session or a table of timings, and any words that its rows lack",
            .options = joinOptions(
                {deviceOptions(),
                 targetOptions(),
                 timingOptions(),
                 {{"--seconds", "N", "With --on: how long to measure (120)"},
                  timeUnitOption(),
                  encodingOption(),
                  {"--library", "TEXT", "The library and version that estimates will name"},
                  {"--source", "TEXT", "Who measured the times, and how"},
                  naming(FileUse::Replaces,
                         {"--output",
                          "FILE",
                          "Write the calibration here, and leave the estimates alone",
                          {},
                          "-o"}),
                  {"--dry-run", "", "Report the error, and write nothing"},
                  sessionOption(),
                  formatOption()}}),
            .examples = {"rafter calibrate --on cpu",
                         "rafter calibrate times.csv --device h100-sxm --library \"Triton 3.4\"",
                         "rafter calibrate runs.rafter --device l40s --dry-run"},
            .run = runCalibrate};
}

} // namespace rafter
