#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/row_output.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/shapes.h"
#include "core/service/rows.h"

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

ImportOptions importOptionsFrom(const Arguments& arguments) {
    const std::vector<Device> devices = devicesFrom(arguments);
    if (devices.size() > 1)
        throw InputError("A file's times come from one device, so --device may name only one.");
    const std::vector<std::string> rest(arguments.positional.begin() + 1,
                                        arguments.positional.end());
    if (!std::ranges::all_of(rest,
                             [](const std::string& word) { return word.find('=') != word.npos; }))
        throw InputError("import takes one file, and after it only words such as recipe=fp16.");
    ImportOptions options{.words = wordsFromArguments(rest).words,
                          .provider = arguments.value("--provider").value_or(""),
                          .timeUnit = timeUnitFrom(arguments)};
    if (!devices.empty())
        options.device = devices.front();
    if (const auto layers = arguments.value("--from"))
        options.knownLayers = readShapes(sourceFrom(*layers, arguments)).workloads;
    for (const std::string& capture : arguments.values("--graph-capture"))
        options.graphCaptures.push_back(sourceFrom(capture, arguments));
    return options;
}

void printStepTable(const std::vector<StepAccount>& steps, OutputFormat format) {
    if (steps.empty())
        throw InputError("--step needs a PyTorch trace with GPU events.");
    std::vector<std::vector<Cell>> records;
    for (const StepAccount& step : steps) {
        const auto add = [&](const char* part, double seconds, Cell name = {}, Cell calls = {}) {
            records.push_back(
                {&step - steps.data(), part, std::move(name), std::move(calls),
                 seconds * microsecondsPerSecond,
                 step.spanSeconds > 0 ? Cell(100 * seconds / step.spanSeconds) : Cell()});
        };
        add("idle", step.idleSeconds);
        add("rows", step.productSeconds);
        add("copies", step.copySeconds);
        for (const KernelTotal& kernel : step.otherKernels)
            add("kernel", kernel.seconds,
                format == OutputFormat::Table ? shortKernelName(kernel.name) : kernel.name,
                kernel.calls);
        add("overlap", 0 - step.overlapSeconds);
    }
    printTable(tableOf({numberColumn("gpu"),
                        {"part"},
                        {"name"},
                        numberColumn("calls"),
                        numberColumn("total_us"),
                        numberColumn("percent")},
                       std::move(records)),
               format);
}

Names stepLinesOf(const std::vector<StepAccount>& steps) {
    Names lines;
    for (const StepAccount& step : steps)
        std::ranges::move(describeStep(step), std::back_inserter(lines));
    return lines;
}

int runImport(const Arguments& arguments) {
    if (arguments.positional.empty())
        throw InputError("Name the file to import, as in: rafter import trace.json.gz");
    const ImportOptions options = importOptionsFrom(arguments);
    const AnalysisOverrides overrides = overridesFrom(arguments);
    const Measurements imported = readMeasurements(
        sourceFrom(arguments.positional.front(), arguments), arguments.environment->catalogue(),
        options, longContext(arguments).progress("Reading"));

    std::ranges::for_each(imported.notes, printNote);
    if (interruptToken().stop_requested())
        throw Cancelled();
    const std::vector<Row> rows = importTimes(imported, overrides, quickContext(arguments));
    if (arguments.has("--step"))
        printStepTable(imported.steps, formatFrom(arguments));
    else
        printRows(rows, arguments, stepLinesOf(imported.steps));
    return exitStatusOf(rows);
}

} // namespace

Command importCommand() {
    const std::vector<Option> own = {
        {"--provider", "NAME", "The library or kernel that was timed, if the file does not say"},
        timeUnitOption(),
        encodingOption(),
        naming(FileUse::Reads, {"--from", "FILE",
                                "Read the model's layers from this file, for an old trace that "
                                "lacks strides and padding"}),
        naming(FileUse::Reads, {"--graph-capture",
                                "FILE",
                                "Take the shapes of replayed CUDA graphs from this trace of their "
                                "capture, or from a folder of such traces",
                                {},
                                "",
                                true}),
        {"--step", "",
         "Print where a trace's time went, every kernel by name, instead of the rows"}};
    return {"import",
            "Read a PyTorch trace, Nsight Compute CSV, a benchmark's output, or saved results",
            "FILE",
            "The file, or - for standard input; then any words that it lacks, such as recipe=fp16",
            joinOptions({deviceOptions(),
                         own,
                         analysisOptions(),
                         {sessionOption(), explainOption(), formatOption()}}),
            {"rafter import trace.json.gz --session work.rafter",
             "rafter import triton.csv recipe=fp16 --device h100-sxm --provider Triton",
             "rafter import slurm-1234.out --session work.rafter"},
            runImport};
}

} // namespace rafter
