#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/nsight/nsight_counts.h"
#include "core/io/read/omissions.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/word_filler.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

std::string whatIsMissing(const LaunchCounts& counts) {
    Names missing;
    if (!(counts.seconds > 0))
        missing.emplace_back("the time (gpu__time_duration.sum)");
    if (!counts.dramBytes)
        missing.emplace_back("DRAM traffic (dram__bytes.sum)");
    return joinText(missing, " and ");
}

bool ranOnVolta(const NsightLaunch& launch, const Device* device) {
    if (!launch.computeCapability.empty())
        return isOneOf(launch.computeCapability, {"7.0", "7,0", "7"});
    return containsText(launch.deviceName, "V100") ||
           (launch.deviceName.empty() && device && computeCapability(*device) == 70);
}

// The recipe with the precision of most of the work, whose roof then applies.
const Recipe& recipeOfCounts(const std::map<Precision, double>& flops) {
    const auto most =
        std::ranges::max_element(flops, {}, [](const auto& entry) { return entry.second; });
    const Precision precision =
        most == flops.end() || most->second == 0 ? Precision::Fp32 : most->first;
    return recipeNamed(precision == Precision::Fp8   ? "fp8-tensorwise"
                       : precision == Precision::Fp4 ? "nvfp4"
                                                     : nameOf(precision));
}

Result resultOfLaunch(const NsightLaunch& launch, const LaunchCounts& counts, const ImportJob& job,
                      WordFiller& filler) {
    KernelCost cost{.bytes = std::round(*counts.dramBytes),
                    .flopsAreKnown = counts.missingFlops.empty()};
    for (const auto& [precision, flops] : counts.flops)
        cost.flops += cost.flopsAreKnown ? std::round(flops) : 0;
    Workload workload{.shape = cost, .recipe = recipeOfCounts(counts.flops)};
    workload.name =
        launch.kernel.empty() ? "launch " + elided(launch.id, 20) : shortKernelName(launch.kernel);
    validate(workload);
    if (!job.options.words.empty()) {
        const WordLine line = toWordLine(workload);
        std::vector<Word> stated = line.words;
        removeWord(stated, "name");
        // The counters tell the precision, but not the scales.
        if (filler.recipe() && filler.recipe()->arithmetic == workload.recipe->arithmetic)
            removeWord(stated, "recipe");
        workload = filler.complete({line}, stated);
    }
    Result result{
        .workload = workload,
        .message =
            cost.flopsAreKnown
                ? "Counted by the hardware, so FLOPs and bytes include padding and repeated work."
                : "The profile did not count its FLOPs, so only its bandwidth is known.",
        .timing = Timing{*counts.seconds, std::nullopt, 1},
        .provider = job.options.provider.empty() ? "Nsight Compute" : job.options.provider,
        .kernel = launch.kernel};
    if (counts.l1Bytes > 0)
        result.figures[figure::l1Bytes] = *counts.l1Bytes;
    if (counts.l2Bytes > 0)
        result.figures[figure::l2Bytes] = *counts.l2Bytes;
    return result;
}

} // namespace

Measurements readNsightCsv(const ImportJob& job) {
    NsightExport profile = readNsightLaunches(readText(job.source), job.source.name, job.progress);
    Measurements read{.notes = std::move(profile.notes)};
    WordFiller filler(job.options.words);
    std::optional<Precision> only;
    if (const std::optional<Recipe> recipe = filler.recipe();
        recipe && isListed(recipe->name, "fp64 fp32 fp16"))
        only = recipe->arithmetic;
    Omissions skipped;
    Omissions uncounted;
    bool anyMissing = profile.launches.empty();
    std::map<std::string, std::size_t> runsByDevice;
    for (const NsightLaunch& launch : profile.launches) {
        const LaunchCounts counts =
            countLaunch(launch, ranOnVolta(launch, deviceForImport(job, launch.deviceName)), only);
        const std::string place =
            launch.kernel.empty()
                ? "ID " + launch.id
                : fmt::format("ID {} {}", launch.id, elided(shortKernelName(launch.kernel), 30));
        if (const std::string missing = whatIsMissing(counts); !missing.empty()) {
            skipped.add("no metric gives " + missing + ".", place);
            anyMissing = true;
        } else if (*counts.dramBytes < 1) {
            skipped.add("it has no DRAM traffic at all, so its intensity is infinite.", place);
        } else {
            if (!counts.missingFlops.empty()) {
                uncounted.add("no metric gives " + counts.missingFlops + ".", place);
                anyMissing = true;
            }
            const auto [run, isNew] = runsByDevice.emplace(launch.deviceName, read.runs.size());
            if (isNew)
                addImportedRun(read, job, deviceForImport(job, launch.deviceName),
                               launch.deviceName)
                    .info.conditions["flops"] = "counted by the hardware";
            read.runs[run->second].results.push_back(
                std::make_shared<Result>(resultOfLaunch(launch, counts, job, filler)));
        }
    }
    filler.finish(read.notes);
    skipped.appendTo(read.notes, "launch", "launches");
    uncounted.appendTo(read.notes, "launch", "launches", "Only the bandwidth is known for");
    // Earlier releases skipped those launches, so the others keep their places in the output.
    for (Run& run : read.runs)
        std::ranges::stable_partition(
            run.results, [](const auto& result) { return !result->workload.hasUnknownFlops(); });
    if (anyMissing)
        read.notes.push_back("To collect all that a roofline needs, run:\n  " + nsightCommand());
    if (read.runs.empty())
        failWithNotes(job.source.name + " has no launch with both a time and its DRAM traffic.",
                      read.notes);
    return read;
}

} // namespace rafter
