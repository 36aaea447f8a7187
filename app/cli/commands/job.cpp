#include "core/service/job.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/runner/torch_target.h"
#include "core/runner/worker_commands.h"
#include "core/runner/worker_kinds.h"

#include <fmt/format.h>

#include <iostream>

namespace rafter {
namespace {

// The suggested command must not overwrite an earlier job's output.
std::string unusedResultsName() {
    std::string name = "results.jsonl";
    for (int number = 2; std::filesystem::exists(name); ++number)
        name = fmt::format("results-{}.jsonl", number);
    return name;
}

int runJob(const Arguments& arguments) {
    std::vector<Workload> workloads = shapesFrom(arguments).workloads;
    const Target target = leadingTarget(
        {.on = arguments.value("--on").value_or(""), .kernels = kernelsFrom(arguments)}, workloads);
    const std::string on = target.on.empty() ? workerKinds().front().on : target.on;
    const WorkerKind& worker = workerKindOf(on);
    const auto spansWorkers = [&](const Workload& each) {
        return worker.usesPython ? isNativeProvider(each.provider)
                                 : needsTorch(each.provider, target);
    };
    if (std::ranges::any_of(workloads, spansWorkers))
        throw InputError("One worker runs a job, and these providers need two. Write one job for "
                         "the native providers and one for PyTorch's.");
    const std::size_t colon = on.find(':');
    const std::string device = colon == std::string::npos ? "" : on.substr(colon + 1);
    const Recipe baseline =
        overridesFrom(arguments)
            .baseline.value_or(std::nullopt)
            .value_or(recipeNamed((device == "cpu" ? workerKindOf(device) : worker).jobBaseline));
    if (device == "cpu" || on == "cpu") {
        for (Workload& workload : workloads)
            workload = withBaselineActivations(std::move(workload), baseline);
    }
    std::vector<Source> earlier;
    for (const std::string& file : arguments.values("--resume"))
        earlier.push_back(sourceFrom(file, arguments));
    const JobFile job =
        writeJob(workloads, baseline, timingFrom(arguments), earlier, *arguments.environment,
                 worker.usesPython ? target.kernels : std::nullopt);
    if (!earlier.empty())
        printNote(fmt::format("{} of {} cases are done already.", workloads.size() - job.caseCount,
                              workloads.size()));
    std::optional<std::string> path = arguments.value("--output");
    if (path == "-")
        path.reset();
    if (path)
        writeFileAtomically(*path, job.text);
    else
        std::cout << job.text;
    if (job.caseCount == 0) {
        printNote("Nothing is left to run.");
        return exitDone;
    }
    printNote(fmt::format(
        "The job has the roofs and {0}, with {1} as the baseline. Run and import it with:\n"
        "  {2} < {3} > {4}\n  rafter import {4} --session work.rafter",
        countOf(job.caseCount, "case"), baseline.name,
        worker.program + (device.empty() ? "" : " --device " + device),
        path ? shellQuoted(*path) : "JOB", unusedResultsName()));
    return exitDone;
}

} // namespace

Command jobCommand() {
    return {
        "job",
        "Write a job file that a worker runs unattended, for a batch queue",
        "WORDS",
        "An operation and its words, or words that override --from or --suite. See `rafter words`.",
        joinOptions(
            {sourceOptions(),
             timingOptions(),
             {{"--on", "WORKER",
               "The worker that will run the job. It sets the baseline: fp32 for cpu and "
               "torch:cpu, else bf16"},
              kernelsOption(),
              baselineOption(),
              naming(FileUse::Reads, {"--resume",
                                      "RESULTS",
                                      "Leave out the cases that an earlier job's output holds",
                                      {},
                                      "",
                                      true}),
              naming(FileUse::ReplacesOrPrints,
                     {"--output", "FILE", "Write the job here, and not to stdout", {}, "-o"})}}),
        {"rafter job --suite llama recipe=bf16,fp8-rowwise -o job.jsonl"},
        runJob};
}

} // namespace rafter
