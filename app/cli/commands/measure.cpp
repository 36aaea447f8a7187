#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/units.h"

namespace rafter {
namespace {

int runMeasure(const Arguments& arguments) {
    // The targets come first, since the rest of a launcher that lacks its quotes would be refused
    // as words.
    MeasureOrder order{.targets = targetsFrom(arguments),
                       .shapes = shapesFrom(arguments),
                       .options = timingFrom(arguments),
                       .analysis = overridesFrom(arguments),
                       .resume = arguments.has("--resume"),
                       .note = arguments.value("--note").value_or("")};
    order.caseTimeoutSeconds = arguments.number("--timeout").value_or(order.caseTimeoutSeconds);
    if (order.caseTimeoutSeconds <= 0)
        throw InputError("--timeout must be above 0.");
    for (Target& target : order.targets)
        target.timeoutSeconds = arguments.number("--timeout").value_or(0);
    const std::optional<std::string> session = arguments.value("--session");
    if (order.resume && !session)
        throw InputError("--resume needs the --session that holds the earlier results.");
    if (order.resume && !std::filesystem::exists(*session))
        printNote(*session + " does not exist yet, so every case is measured.");
    const std::optional<std::string> trace = arguments.value("--trace");
    if (trace)
        requireWritable(*trace);

    const MeasureOutcome outcome = measure(order, longContext(arguments));
    const int status = printOutcome(outcome, order.targets.size(), arguments);
    if (trace)
        printNote("Wrote a trace of " + countOf(outcome.writeTrace(*trace), "case") + " to " +
                  *trace + ".");
    return status;
}

} // namespace

Command measureCommand() {
    return {
        "measure",
        "Run, verify and time workloads on a GPU or the CPU",
        "WORDS",
        "An operation and its words, or words that override --from or --suite. See `rafter words`.",
        joinOptions({sourceOptions(),
                     targetOptions(),
                     timingOptions(),
                     {{"--timeout", "SECONDS",
                       "Give up on a case after this long; 300 by default. If given, it also "
                       "limits starting the worker and measuring the roofs"},
                      naming(FileUse::Replaces,
                             {"--trace", "FILE",
                              "Also write a Chrome trace, recorded separately from the timing"}),
                      kernelsOption(),
                      {"--resume", "", "Measure only what --session lacks"},
                      {"--note", "TEXT", "A note to keep with the run"},
                      baselineOption(),
                      sessionOption(),
                      explainOption(),
                      formatOption()}}),
        {"rafter measure gemm m=1..1024 n=4096 k=4096 recipe=fp32,int8",
         "rafter measure --suite resnet50 recipe=fp32,int8 --on cpu --session resnet.rafter",
         "rafter measure gemm m=64 n=1024 k=1024 provider=torch,mine --kernels mine.py",
         "rafter measure --suite llama recipe=bf16,fp8-rowwise --via \"ssh a\" --via \"ssh b\""},
        runMeasure};
}

} // namespace rafter
