#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/measuring.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"

#include <fmt/format.h>

#include <iostream>

namespace rafter {
namespace {

// No worker is there to ask, so a job must say beforehand what a missing recipe or type means.
const Recipe& jobBaseline(const Arguments& arguments) {
    if (const Recipe* given = analysisFrom(arguments).baseline)
        return *given;
    return recipeNamed(arguments.value("--on") == "cpu" ? "fp32" : "bf16");
}

int runJob(const Arguments& arguments) {
    const std::vector<Workload> workloads = workloadsFrom(arguments);
    const MeasureOptions options = timingFrom(arguments);
    const Recipe& baseline = jobBaseline(arguments);
    std::int64_t id = 0;
    std::string lines = encode(Request{++id, RoofsRequest{}}) + "\n";
    for (const Workload& workload : workloads)
        lines +=
            encode(Request{++id, MeasureRequest{resolved(workload, baseline), options}}) + "\n";

    const std::optional<std::string> path = arguments.value("--output");
    if (path) {
        requireOutputPath(*path, arguments);
        writeFileAtomically(*path, lines);
    } else {
        std::cout << lines;
    }
    printNote(fmt::format(
        "The job has the roofs and {} cases, with {} as the baseline. Run and import it with:\n"
        "  rafter-{} < {} > results.jsonl\n  rafter import results.jsonl --session work.rafter",
        workloads.size(), baseline.name, arguments.value("--on").value_or("cuda"),
        path.value_or("JOB")));
    return exitDone;
}

} // namespace

Command jobCommand() {
    return {
        "job",
        "Write a job file that a worker runs alone, for a batch queue",
        "WORDS",
        "An operation and its words, or words that override --from or --suite. See `rafter words`.",
        joinOptions(
            {sourceOptions(),
             timingOptions(),
             {{"--on",
               "WORKER",
               "The worker that will run it, which sets the baseline: bf16 for cuda, fp32 for cpu",
               {"cuda", "cpu"}},
              baselineOption(),
              {"--output", "FILE", "Write the job here, and not to stdout", {}, "-o"}}}),
        {"rafter job --suite llama recipe=bf16,fp8-rowwise -o job.jsonl"},
        runJob};
}

} // namespace rafter
