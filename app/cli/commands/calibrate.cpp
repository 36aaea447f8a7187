#include "core/service/calibrate.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/measuring.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/write/calibration_table.h"

#include <fmt/format.h>

#include <iostream>

namespace rafter {
namespace {

DeviceTimes timesFrom(const Arguments& arguments, const Context& context) {
    const std::vector<std::string>& positional = arguments.positional;
    if (!positional.empty())
        return timesInFile(
            sourceFrom(positional.front(), arguments),
            {.words = wordsFromArguments({positional.begin() + 1, positional.end()}).words,
             .timeUnit = timeUnitFrom(arguments)},
            joinText(arguments.values("--device"), ","), context);
    const double seconds = arguments.number("--seconds").value_or(120);
    if (seconds <= 0)
        throw InputError("--seconds must be above 0.");
    return timesOnTarget(targetFrom(arguments), timingFrom(arguments), seconds, context);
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
    const DeviceTimes times = timesFrom(arguments, longContext(arguments));
    const CalibrationOutcome outcome = calibrate(
        times,
        {arguments.value("--library").value_or(""), arguments.value("--source").value_or(""),
         !arguments.has("--dry-run"), arguments.value("--output").value_or("")},
        longContext(arguments));
    const OutputFormat format = formatFrom(arguments);
    printTable(calibrationTable(outcome, format), format);
    return times.brokenCount > 0 ? exitCaseFailed : exitDone;
}

} // namespace

Command calibrateCommand() {
    return {.name = "calibrate",
            .summary = "Fit the estimate to timings, and report its cross-validated error",
            .positionalName = "FILE [WORDS]",
            .positionalHelp = "A session or a table of timings, then any words that its rows lack, "
                              "such as recipe=fp16",
            .options = joinOptions(
                {deviceOptions(),
                 targetOptions(),
                 timingOptions(),
                 {{"--seconds", "N", "With --on: how many seconds to measure for; 120 by default"},
                  timeUnitOption(),
                  encodingOption(),
                  {"--library", "TEXT",
                   "The library and version that were timed, which estimates will cite"},
                  {"--source", "TEXT", "Who measured the times, and how"},
                  naming(FileUse::Replaces,
                         {"--output",
                          "FILE",
                          "Write the calibration to this file instead of using it for estimates",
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
