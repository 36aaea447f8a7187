#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/measuring.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/io/read/measurements.h"
#include "core/runner/resume.h"
#include "core/runner/worker_commands.h"

#include <fmt/format.h>

#include <iostream>
#include <set>

namespace rafter {
namespace {

// No worker is there to ask, so a job must say beforehand what a missing recipe or type means.
Recipe jobBaseline(const Arguments& arguments) {
    if (const std::optional<Recipe> given = analysisFrom(arguments).baseline)
        return *given;
    return recipeNamed(arguments.value("--on") == "cpu" ? "fp32" : "bf16");
}

// The words of the cases that earlier jobs with the same timing finished.
std::set<std::string> finishedCases(const Arguments& arguments, const MeasureOptions& options) {
    Conditions wanted = conditionsOf({}, options);
    std::set<std::string> finished;
    for (const std::string& file : arguments.values("--resume")) {
        for (const Run& run :
             readMeasurements(sourceFrom(file, arguments), Catalogue::withUserDevices()).runs) {
            RunInfo next = run.info;
            for (const char* key : {"cache", "mode"})
                next.conditions[key] = wanted[key];
            for (const auto& [words, earlier] : resultsToReuse({run}, next))
                finished.insert(words);
        }
    }
    return finished;
}

// The suggested command must not overwrite an earlier job's output.
std::string unusedResultsName() {
    std::string name = "results.jsonl";
    for (int number = 2; std::filesystem::exists(name); ++number)
        name = fmt::format("results-{}.jsonl", number);
    return name;
}

int runJob(const Arguments& arguments) {
    std::vector<Workload> workloads = workloadsFrom(arguments);
    const MeasureOptions options = timingFrom(arguments);
    const Recipe baseline = jobBaseline(arguments);
    const std::set<std::string> finished = finishedCases(arguments, options);
    const std::size_t doneCount = std::erase_if(workloads, [&](const Workload& workload) {
        return finished.contains(toWords(resolved(workload, baseline)));
    });
    if (arguments.has("--resume"))
        printNote(fmt::format("{} of {} cases are done already.", doneCount,
                              doneCount + workloads.size()));
    std::int64_t id = 0;
    std::string lines = encode(Request{++id, RoofsRequest{}}) + "\n";
    for (const Workload& workload : workloads)
        lines +=
            encode(Request{++id, MeasureRequest{resolved(workload, baseline), options}}) + "\n";

    const std::optional<std::string> path = arguments.value("--output");
    if (path) {
        writeFileAtomically(*path, lines);
    } else {
        std::cout << lines;
    }
    if (workloads.empty()) {
        printNote("Nothing is left to run.");
        return exitDone;
    }
    printNote(fmt::format(
        "The job has the roofs and {0}, with {1} as the baseline. Run and import it with:\n"
        "  rafter-{2} < {3} > {4}\n  rafter import {4} --session work.rafter",
        countOf(workloads.size(), "case"), baseline.name, arguments.value("--on").value_or("cuda"),
        path ? shellQuoted(*path) : "JOB", unusedResultsName()));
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
              naming(FileUse::Reads, {"--resume",
                                      "RESULTS",
                                      "Leave out the cases that an earlier job's output holds",
                                      {},
                                      "",
                                      true}),
              naming(FileUse::Replaces,
                     {"--output", "FILE", "Write the job here, and not to stdout", {}, "-o"})}}),
        {"rafter job --suite llama recipe=bf16,fp8-rowwise -o job.jsonl"},
        runJob};
}

} // namespace rafter
