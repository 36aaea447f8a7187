#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/row_output.h"
#include "app/cli/session_writing.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/io/write/chrome_trace.h"

namespace rafter {
namespace {

std::vector<MeasureJob> jobsFrom(const std::vector<Workload>& workloads,
                                 const std::vector<Target>& targets, const Arguments& arguments) {
    MeasureJob job{.workloads = workloads,
                   .options = timingFrom(arguments),
                   .baseline = analysisFrom(arguments).baseline};
    job.caseTimeoutSeconds = arguments.number("--timeout").value_or(job.caseTimeoutSeconds);
    if (job.caseTimeoutSeconds <= 0)
        throw InputError("--timeout must be above 0.");
    std::vector<MeasureJob> jobs;
    for (const Target& target : targets) {
        job.target = target;
        jobs.push_back(job);
    }
    return jobs;
}

// In input order, the targets varying fastest.
std::vector<Row> interleavedRows(const std::vector<MeasuredRun>& runs,
                                 const AnalysisOptions& options) {
    std::vector<Row> rows(runs.size() * runs.front().run.results.size());
    for (std::size_t target = 0; target < runs.size(); ++target) {
        std::vector<Row> own = runRows(runs[target].run, &runs[target].device, options);
        for (std::size_t index = 0; index < own.size(); ++index) {
            const auto earlier = runs[target].earlierRuns.find(own[index].result.get());
            if (earlier != runs[target].earlierRuns.end())
                own[index].run = earlier->second;
            rows[index * runs.size() + target] = std::move(own[index]);
        }
    }
    return rows;
}

void writeTrace(const std::string& path, const std::vector<MeasuredRun>& runs) {
    std::vector<DeviceTrace> traces;
    std::size_t caseCount = 0;
    for (const MeasuredRun& run : runs) {
        traces.push_back({runs.size() > 1 ? run.device.id : run.device.name, run.traces});
        caseCount += run.traces.size();
    }
    writeChromeTrace(path, traces);
    printNote("Wrote a trace of " + countOf(caseCount, "case") + " to " + path + ".");
}

int runMeasure(const Arguments& arguments) {
    // First, since the rest of a launcher that lacks its quotes would be refused as words.
    const std::vector<Target> targets = targetsFrom(arguments);
    const ShapeList shapes = shapesFrom(arguments);
    const std::vector<MeasureJob> jobs = jobsFrom(shapes.workloads, targets, arguments);
    if (const auto trace = arguments.value("--trace"))
        requireWritable(*trace);
    if (const auto session = arguments.value("--session");
        session && arguments.has("--resume") && !std::filesystem::exists(*session))
        printNote(*session + " does not exist yet, so every case is measured.");
    recordModelInSession(shapes, arguments);
    const std::vector<MeasuredRun> runs = measureWithProgress(jobs, arguments);
    const std::vector<Row> rows = interleavedRows(runs, analysisFrom(arguments));
    printRows(rows, arguments);

    int status = runs.size() < jobs.size() ? exitCaseFailed : exitStatusOf(rows);
    for (const MeasuredRun& run : runs)
        status = std::max(status, noteEarlyEnd(run, arguments));
    if (const auto trace = arguments.value("--trace"))
        writeTrace(*trace, runs);
    return runs.size() < jobs.size() && interruptToken().stop_requested() ? exitInterrupted
                                                                          : status;
}

} // namespace

Command measureCommand() {
    return {
        "measure",
        "Run, verify and time workloads on a GPU or the CPU",
        "WORDS",
        "An operation and its words, or words that override --from or --suite. See `rafter words`.",
        joinOptions(
            {sourceOptions(),
             targetOptions(),
             timingOptions(),
             {{"--timeout", "SECONDS",
               "Give up on a case after this long and restart the worker; 300 by default"},
              naming(FileUse::Replaces,
                     {"--trace", "FILE", "Also write a Chrome trace, from a pass of its own"}),
              {"--resume", "", "Measure only what --session lacks"},
              {"--note", "TEXT", "A note to keep with the run"},
              baselineOption(),
              sessionOption(),
              formatOption()}}),
        {"rafter measure gemm m=1..1024 n=4096 k=4096 recipe=fp32,int8",
         "rafter measure --suite resnet50 recipe=fp32,int8 --on cpu --session resnet.rafter",
         "rafter measure --suite llama recipe=bf16,fp8-rowwise --via \"ssh a\" --via \"ssh b\""},
        runMeasure};
}

} // namespace rafter
