#include "core/service/advise.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/terminal.h"
#include "core/advice/advice_records.h"
#include "core/advice/advice_tables.h"
#include "core/advice/plan.h"
#include "core/base/files.h"
#include "core/io/read/formats.h"
#include "core/service/sessions.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

AdviceReport adviseOnSessionFile(const std::string& path, AdviceRequest request,
                                 const Arguments& arguments) {
    if (!arguments.positional.empty())
        throw InputError(
            "Words such as m=1 cannot change the workloads of a session. Leave them out.");
    if (arguments.has("--session"))
        throw InputError(
            "--session cannot be used when the advice is about another session. Leave it out.");
    const SessionData session = readSession(path);
    const AnalysisOptions analysis =
        settle(&session, overridesFrom(arguments), *arguments.environment);
    request.devices = devicesFrom(arguments, &session);
    return adviseOnSession(session, sessionRows(session, analysis), analysis, request,
                           longContext(arguments).progress("advising"));
}

std::optional<Stack> stackFrom(const Arguments& arguments) {
    return fromName<Stack>(arguments.value("--stack").value_or(""));
}

AdviceReport adviceFrom(const Arguments& arguments) {
    AdviceRequest request{.minSqnrDb = arguments.number("--min-sqnr"),
                          .includesHead = arguments.has("--include-head"),
                          .stack = stackFrom(arguments)};
    const std::optional<std::string> path = arguments.value("--from");
    // Two sources at once are refused by shapesFrom().
    const bool hasFile =
        path && !arguments.has("--suite") && !wordsFromArguments(arguments.positional).op;
    if (hasFile && looksLikeSession(*path))
        return adviseOnSessionFile(*path, request, arguments);
    request.devices = devicesFrom(arguments);
    ShapeList shapes;
    if (hasFile) {
        // Not through shapesFrom(), since a pipe can be opened only once.
        const Source source = sourceFrom(*path, arguments);
        const std::vector<Word> words = wordsFromArguments(arguments.positional).words;
        const FileFormat& format = recognize(source);
        if (format.role == FileRole::Measurements ||
            (format.id == "shapes" && arguments.has("--time-unit")))
            return adviseOnTimes(source, {.words = words, .timeUnit = timeUnitFrom(arguments)},
                                 request, overridesFrom(arguments), longContext(arguments));
        shapes = readShapes(source, words);
        std::ranges::for_each(shapes.notes, printNote);
    } else {
        shapes = shapesFrom(arguments);
    }
    return adviseOnShapes(shapes, request, overridesFrom(arguments), longContext(arguments));
}

void printSections(const std::vector<AdviceSection>& sections, bool explains) {
    for (const AdviceSection& section : sections) {
        if (explains || !section.isDetail)
            printSection(section);
    }
    if (!explains)
        printText("Add --explain for each layer, the reasons, and what the totals leave out.");
}

void printRecords(const AdviceReport& report, OutputFormat format,
                  const std::optional<std::string>& asked, std::optional<Stack> stack) {
    const Advice& advice = report.advice;
    for (const Names& lines : {report.stepLines, advice.warnings, advice.notes})
        std::ranges::for_each(lines, printNote);
    for (const DeviceAdvice& device : advice.devices) {
        std::ranges::for_each(device.refusals, printNote);
        if (device.totals.empty())
            printNote(fmt::format("Totals on {}: {}", device.device->id, device.whyNoTotals));
    }
    const std::string part =
        asked.value_or(rankByTimeLost(report.timedRows).empty() ? "layers" : "time-lost");
    printTable(part == "layers"      ? layerRecords(advice, format)
               : part == "plan"      ? planRecord(advice, stack, format)
               : part == "totals"    ? totalRecords(advice)
               : part == "free-wins" ? freeWinRecords(advice)
                                     : timeLostRecords(report.timedRows, format),
               format);
}

int runAdvise(const Arguments& arguments) {
    const OutputFormat format = formatFrom(arguments);
    if (arguments.has("--part") && format == OutputFormat::Table)
        throw InputError("--part goes with --format csv or json: a table shows every part.");
    const std::optional<Stack> stack = stackFrom(arguments);
    const std::optional<std::string> configPath = arguments.value("--write-config");
    if (configPath && !stack)
        throw InputError("--write-config needs --stack torchao or --stack llm-compressor.");
    const AdviceReport report = adviceFrom(arguments);
    if (!report.whyNoAdvice.empty())
        throw InputError(report.whyNoAdvice);
    if (configPath) {
        writeFileAtomically(*configPath, configText(planOf(report.advice), *stack));
        printNote("Wrote " + *configPath);
    }
    if (format == OutputFormat::Table)
        printSections(report.sections, arguments.has("--explain"));
    else
        printRecords(report, format, arguments.value("--part"), stack);
    return exitDone;
}

} // namespace

Command adviseCommand() {
    return {
        .name = "advise",
        .summary = "Find each layer's best recipe, the model's totals, and speed-ups that cost no "
                   "accuracy",
        .positionalName = "WORDS",
        .positionalHelp = "An operation and its words, or words that override --from or --suite. "
                          "See `rafter words`.",
        .options = joinOptions(
            {sourceOptions(),
             deviceOptions(),
             analysisOptions(),
             {{"--min-sqnr", "DB", "Leave out recipes with a lower SQNR"},
              {"--include-head", "", "Also quantize the head, embeddings and routers"},
              {"--stack", "NAME",
               "Advise only what this library can apply, and use only times measured with its "
               "kernels",
               enumNames<Stack>},
              naming(FileUse::Replaces,
                     {"--write-config", "FILE",
                      "Write the advice as a config or recipe for the library of --stack"}),
              timeUnitOption(),
              {"--part",
               "NAME",
               "The table to print as CSV or JSON; by default layers, or time-lost for imported "
               "times",
               {"layers", "totals", "free-wins", "time-lost", "plan"}},
              sessionOption(),
              explainOption(),
              formatOption()}}),
        .examples =
            {"rafter advise --from config.json tokens=1,2048 --device h100-sxm,b200",
             "rafter advise --from Llama-3.1-8B/ tokens=64 --device l40s --min-sqnr 25",
             "rafter advise --suite resnet50 batch=32 --device a100-sxm-80gb",
             "rafter advise --from trace.json.gz",
             "rafter advise --from m.capture --device l4 --stack torchao --write-config p.json"},
        .run = runAdvise};
}

} // namespace rafter
