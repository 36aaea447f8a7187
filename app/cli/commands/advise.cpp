#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/session_writing.h"
#include "app/cli/terminal.h"
#include "core/advice/advice_records.h"
#include "core/advice/advice_tables.h"
#include "core/advice/model_of_rows.h"
#include "core/analysis/session_settings.h"
#include "core/base/files.h"
#include "core/io/read/formats.h"
#include "core/io/read/measurements.h"
#include "core/io/read/word_lists.h"
#include "core/session/model_record.h"
#include "core/session/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

// What is advised on: shapes, and whatever was measured of them.
struct AdviceInput {
    ShapeList model;
    std::vector<Device> devices;
    std::vector<Row> rows;
    std::vector<std::string> stepLines; // where a traced step's time went
    AnalysisOptions stored;             // a session's
    std::vector<Recipe> recipes;        // to try on imported rows
};

void addImportedWorkloads(AdviceInput& input) {
    std::vector<Row> rows;
    std::ranges::copy_if(input.rows, std::back_inserter(rows), &Row::isImported);
    ShapeList imported = modelOfRows(rows);
    std::ranges::for_each(imported.notes, printNote);
    input.model.isImported = input.model.workloads.empty();
    std::ranges::move(imported.workloads, std::back_inserter(input.model.workloads));
}

// recipe= names those to try. A single one also fills in for times that lack theirs.
std::vector<Recipe> takeRecipesToTry(std::vector<Word>& words) {
    const Word* word = findWord(words, "recipe");
    const Names names = word ? expandValues(*word) : Names();
    std::vector<Recipe> recipes;
    for (const std::string& name : names) {
        if (const Recipe& recipe = recipeNamed(name); recipe.isQuantized())
            recipes.push_back(recipe);
    }
    if (names.size() > 1)
        removeWord(words, "recipe");
    return recipes;
}

AdviceInput inputFromSession(const std::string& path, const Arguments& arguments) {
    if (!arguments.positional.empty())
        throw InputError("A session's workloads are complete, so words cannot change them.");
    const Session session = Session::open(path, Session::Access::Read);
    const SessionData& data = session.data();
    AdviceInput input{.model = recordedModel(data, soleModelOf(data)), .stored = analysisOf(data)};
    input.rows = sessionRows(data, analysisFrom(arguments, input.stored));
    std::ranges::for_each(input.model.notes, printNote);
    if (data.entries.empty())
        addImportedWorkloads(input);
    input.devices = arguments.has("--device") ? devicesFrom(arguments) : data.devices;
    return input;
}

// The file's own device explains its times, and --device adds those to compare it with.
AdviceInput inputFromMeasurements(const Source& source, const Arguments& arguments) {
    AdviceInput input{.devices = devicesFrom(arguments)};
    ImportOptions options{.words = wordsFromArguments(arguments.positional).words,
                          .timeUnit = timeUnitFrom(arguments)};
    input.recipes = takeRecipesToTry(options.words);
    if (!input.devices.empty())
        options.fallbackDevice = input.devices.front();
    Measurements read = readMeasurements(source, catalogueFrom(arguments), options,
                                         ProgressBar().progress("reading"));
    for (const std::string& note : read.notes)
        printNote(note);
    for (const StepAccount& step : read.steps)
        std::ranges::move(describeStep(step), std::back_inserter(input.stepLines));
    input.rows = rowsOfRuns(read.runs, read.devices, analysisFrom(arguments));
    input.model.workloads = std::move(read.workloads);
    addImportedWorkloads(input);
    if (input.devices.empty())
        input.devices = std::move(read.devices);
    return input;
}

AdviceInput adviceInputFrom(const Arguments& arguments) {
    const std::optional<std::string> path = arguments.value("--from");
    // Two sources at once are refused there.
    if (!path || arguments.has("--suite") || wordsFromArguments(arguments.positional).op)
        return {shapesFrom(arguments), devicesFrom(arguments)};
    if (looksLikeSession(*path))
        return inputFromSession(*path, arguments);
    const Source source = sourceFrom(*path, arguments);
    if (recognize(source).role == FileRole::Measurements)
        return inputFromMeasurements(source, arguments);
    // Not through shapesFrom(), since a pipe can be opened only once.
    ShapeList shapes = readShapes(source, wordsFromArguments(arguments.positional).words);
    std::ranges::for_each(shapes.notes, printNote);
    return {std::move(shapes), devicesFrom(arguments)};
}

void printSection(const AdviceSection& section) {
    std::cout << section.title << "\n\n";
    if (!section.records.empty()) {
        writeTable(std::cout, tableOf(section), OutputFormat::Table);
        std::cout << '\n';
    }
    for (const std::string& line : section.lines)
        std::cout << line << '\n';
    if (!section.lines.empty())
        std::cout << '\n';
}

void printAdvice(const Advice& advice, const AdviceInput& input, const Arguments& arguments) {
    const OutputFormat format = formatFrom(arguments);
    const AdviceSection timeLost = timeLostSection(input.rows);
    if (format != OutputFormat::Table) {
        for (const Names& lines : {input.stepLines, advice.notes})
            std::ranges::for_each(lines, printNote);
        for (const DeviceAdvice& device : advice.devices) {
            if (device.totals.empty())
                printNote(fmt::format("Totals on {}: {}", device.device->id, device.whyNoTotals));
        }
        const std::string part =
            arguments.value("--part").value_or(timeLost.records.empty() ? "layers" : "time-lost");
        writeTable(std::cout,
                   part == "layers"      ? layerRecords(advice, format)
                   : part == "totals"    ? totalRecords(advice)
                   : part == "free-wins" ? freeWinRecords(advice)
                                         : timeLostRecords(input.rows, format),
                   format);
        return;
    }
    if (!input.stepLines.empty())
        printSection({.title = "The traced step", .lines = input.stepLines});
    if (!timeLost.records.empty())
        printSection(timeLost);
    std::ranges::for_each(adviceSections(advice), printSection);
}

int runAdvise(const Arguments& arguments) {
    if (arguments.has("--part") && formatFrom(arguments) == OutputFormat::Table)
        throw InputError("--part goes with --format csv or json: a table shows every part.");
    const AdviceInput input = adviceInputFrom(arguments);
    if (input.devices.empty())
        throw InputError(
            "Say with --device ID which device to advise for. 'rafter devices' lists them.");
    if (input.model.workloads.empty())
        throw InputError("There is no GEMM or convolution to advise on.");
    if (arguments.has("--session") && !input.rows.empty())
        throw InputError("--session takes shapes or a model here. Add times with `rafter import`.");
    const Advice advice = [&] {
        ProgressBar bar;
        return advise(input.model, input.devices,
                      {analysisFrom(arguments, input.stored), arguments.number("--min-sqnr"),
                       input.rows, input.recipes},
                      bar.progress("advising"));
    }();
    addPredictionsToSession(input.model, input.devices, arguments);
    printAdvice(advice, input, arguments);
    return exitDone;
}

} // namespace

Command adviseCommand() {
    return {.name = "advise",
            .summary = "Find each layer's best recipe, the totals and the free wins",
            .positionalName = "WORDS",
            .positionalHelp = "an operation and its words, or words for --from or --suite",
            .options =
                joinOptions({sourceOptions(),
                             deviceOptions(),
                             analysisOptions(),
                             {{"--min-sqnr", "DB", "Leave out recipes with a lower SQNR"},
                              timeUnitOption(),
                              {"--part",
                               "NAME",
                               "What CSV or JSON lists: layers, or for imported times time-lost",
                               {"layers", "totals", "free-wins", "time-lost"}},
                              sessionOption(),
                              formatOption()}}),
            .examples = {"rafter advise --from config.json tokens=1,2048 --device h100-sxm,b200",
                         "rafter advise --from Llama-3.1-8B/ tokens=64 --device l40s --min-sqnr 25",
                         "rafter advise --suite resnet50 batch=32 --device a100-sxm-80gb",
                         "rafter advise --from trace.json.gz"},
            .run = runAdvise};
}

} // namespace rafter
