#include "core/analysis/compare.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/session_rows.h"
#include "app/cli/terminal.h"
#include "core/advice/run_comparison.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/measurements.h"
#include "core/service/compare.h"
#include "core/service/sessions.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace rafter {
namespace {

// FILE, or FILE:RUN.
ComparedSide sideOf(const std::string& argument, const Arguments& arguments) {
    const bool exists = std::filesystem::exists(argument);
    if (exists && !argument.ends_with(".rafter") && !looksLikeSession(argument))
        return sideOfTimes(
            readMeasurements(sourceFrom(argument, arguments), arguments.environment->catalogue(),
                             {.timeUnit = timeUnitFrom(arguments), .keepsFailures = true}));
    const std::size_t colon = argument.rfind(':');
    const auto run = colon == std::string::npos || exists
                         ? std::nullopt
                         : parseInteger(argument.substr(colon + 1));
    return {std::make_shared<SessionData>(readSession(run ? argument.substr(0, colon) : argument)),
            run};
}

Comparison comparisonFrom(const Arguments& arguments) {
    if (arguments.positional.size() == 2)
        return compare(sideOf(arguments.positional[0], arguments),
                       sideOf(arguments.positional[1], arguments), *arguments.environment);
    if (arguments.positional.size() != 1)
        throw InputError("compare takes two sessions or runs, as in a.rafter b.rafter or "
                         "a.rafter:1 a.rafter:2.");
    if (const auto latest = latestComparison(sessionFrom(arguments)))
        return latest->comparison;
    throw InputError(arguments.positional[0] +
                     " has fewer than two runs. Name a second session to compare it with.");
}

std::optional<double> thresholdFrom(const Arguments& arguments) {
    const std::optional<std::string> text = arguments.value("--fail-above");
    if (!text)
        return std::nullopt;
    const auto percent =
        parseNumber(text->ends_with('%') ? text->substr(0, text->size() - 1) : *text);
    // Without its sign, 0.05 could mean either.
    if (!percent || *percent < 0 || (!text->ends_with('%') && *percent > 0 && *percent < 1))
        throw InputError("--fail-above takes a percentage such as 5%, not '" + elided(*text, 40) +
                         "'.");
    return *percent / 100;
}

Table differenceRecords(const std::vector<Difference>& differences) {
    return {{{"name"},
             {"workload"},
             {"recipe"},
             {"device"},
             {"before_us"},
             {"after_us"},
             {"change_percent"},
             {"noise_percent"},
             {"verdict"},
             {"provider_before"},
             {"provider_after"},
             {"machine_change_percent"},
             {"reason"}},
            differences.size(),
            [&differences](std::size_t index) -> std::vector<Cell> {
                const Difference& each = differences[index];
                return {textCell(each.workload.name),
                        toWords(each.workload),
                        each.workload.recipe ? Cell(each.workload.recipe->name) : Cell(),
                        textCell(each.deviceId),
                        optionalCell(each.beforeSeconds, microsecondsPerSecond),
                        optionalCell(each.afterSeconds, microsecondsPerSecond),
                        optionalCell(each.relativeChange, 100),
                        each.relativeChange ? Cell(100 * each.noise) : Cell(),
                        nameOf(each.change),
                        textCell(each.beforeProvider),
                        textCell(each.afterProvider),
                        optionalCell(each.machineChange, 100),
                        textCell(each.reason)};
            }};
}

int runCompare(const Arguments& arguments) {
    const std::optional<double> threshold = thresholdFrom(arguments);
    const Comparison comparison = comparisonFrom(arguments);
    const std::vector<Difference>& differences = comparison.differences;
    // A gate that compared nothing must not pass.
    if (!comparison.hasCommonCase())
        throw InputError("The two sides have no measured case in common." +
                         (comparison.warnings.empty() ? "" : " " + comparison.warnings.front()));
    AdviceSection section = comparisonSection(comparison);
    const OutputFormat format = formatFrom(arguments);
    const Names notes = std::exchange(section.lines, {});
    if (format == OutputFormat::Table) {
        printSection(section);
    } else {
        printTable(differenceRecords(differences), format);
        printNote(section.answer);
    }
    std::ranges::for_each(notes, printNote);
    const std::string failure = whyGateFails(comparison, {threshold, arguments.has("--strict")});
    if (failure.empty())
        return exitDone;
    printNote(failure);
    return exitCaseFailed;
}

} // namespace

Command compareCommand() {
    return {"compare",
            "Compare two sessions or runs, judging each difference against its noise",
            "FILES",
            "Before and after, each FILE or FILE:RUN. Given one session, compare its last run with "
            "the previous one on that device.",
            {{"--fail-above", "PERCENT",
              "Exit with status 1 if a case broke, or slowed by more than both this and its noise"},
             {"--strict", "", "Also fail on a case that is missing or inconclusive"},
             timeUnitOption(),
             encodingOption(),
             formatOption()},
            {"rafter compare main.rafter branch.rafter --fail-above 5%",
             "rafter compare work.rafter:1 work.rafter:3"},
            runCompare};
}

} // namespace rafter
