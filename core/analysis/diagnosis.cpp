#include "core/analysis/explain.h"
#include "core/analysis/remedies.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include "core/device/kernel_limits.h"
#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr double nearRoof = 0.7;

std::string whyAboveRoof(const Row& row) {
    const Device& device = *row.device;
    const auto figureOf = [&](const char* key) {
        const auto found = row.result->figures.find(key);
        return found == row.result->figures.end() ? 0 : found->second;
    };
    const std::string kernel = lowerCase(row.result->kernel);
    if (kernel.find("wino") != std::string::npos || kernel.find("fft") != std::string::npos)
        return "a Winograd or FFT kernel multiplies less than the direct convolution that is "
               "counted";
    if (row.workload.op() == Operation::AllReduce)
        return "the devices may share a faster link than the listed one, such as an NVLink bridge";
    if (row.workload.op() == Operation::Moe && row.workload.moe().routing == Routing::Random)
        return "skewed routing reaches fewer experts than the uniform choice that is counted";
    if (row.bound->limit == Limit::Memory) {
        const double footprint = std::max(figureOf(figure::rotatedBytes), row.bytes);
        const auto fits = std::ranges::find_if(
            device.caches, [&](const CacheLevel& cache) { return footprint <= cache.bytes; });
        if (fits != device.caches.end())
            return fmt::format("its {} fit in the {} of {} cache, so DRAM does not limit it",
                               formatBytes(footprint), formatBytes(fits->bytes),
                               "L" + fits->name.substr(1));
        const bool rereads = row.stages.size() > 1 && !device.caches.empty() &&
                             row.bytes < 4 * device.caches.back().bytes;
        if (rereads)
            return "a later stage finds in cache what an earlier one read or wrote, which the "
                   "bound counts as DRAM traffic";
    }
    if (const double clock = figureOf(figure::clockHertz);
        device.clockHertz > 0 && clock > 1.01 * device.clockHertz)
        return fmt::format("the clock ran at {}, above the rated {}", formatQuantity(clock, "Hz"),
                           formatQuantity(device.clockHertz, "Hz"));
    if (row.workload.op() == Operation::Conv && row.bound->limit == Limit::Compute &&
        std::ranges::any_of(row.workload.conv().axes, [](const ConvAxis& axis) {
            return axis.padBefore + axis.padAfter > 0;
        }))
        return "taps on padding count as FLOPs, and a kernel may skip them";
    const Roof* roof = row.bound->limit == Limit::Memory ? findRoof(device, "dram")
                                                         : computeRoofFor(device, row.workload);
    if (roof->origin == RoofOrigin::Measured)
        return "the roof is itself a measurement, perhaps from a busier moment; measure the roofs "
               "again";
    return "no cause is evident; check the device, the recipe and the clocks";
}

bool onlyReads(const Row& row) {
    if (const auto* observer = std::get_if<ObserverSpec>(&row.workload.shape))
        return !observer->fakeQuantize;
    constexpr double mostWrittenShare = 0.05;
    return row.workload.isProduct() && row.workload.pass != Pass::Training &&
           productTraffic(row.workload, row.workload.pass).outputBytes <
               mostWrittenShare * row.bytes;
}

// Reading alone may be slower than the mix of reads and writes that set the DRAM roof.
std::string readRoofRemark(const Row& row) {
    const Roof* roof =
        row.cleanSeconds() && row.bound ? findRoof(*row.device, readOnlyRoof) : nullptr;
    if (!roof || row.limit() != Limit::Memory || row.fractionOfRoof() > 1 || !onlyReads(row) ||
        row.bytes / *row.cleanSeconds() < (1 - steadyRoofMovement) * roof->perSecond)
        return {};
    return fmt::format("It only reads, and is at the read-only DRAM roof of {}.",
                       formatQuantity(roof->perSecond, "B/s"));
}

Names estimateCaveats(const Row& row) {
    Names notes;
    if (row.status != Status::Ok || !row.bound)
        return notes;
    if (const std::optional<Padding> padding = paddingToRun(row.workload, *row.device))
        notes.push_back(fmt::format("Common GPU kernels refuse this shape in this recipe: pad {}.",
                                    padding->text));
    if (row.estimate && row.estimate->seconds < 0.99 * row.bound->seconds)
        notes.emplace_back("The estimate is under the bound, as a benchmark loop keeps so little "
                           "data in the cache. In a model, expect at least the bound.");
    return notes;
}

// A time may be far above the estimate, of which launches are the greater part.
bool launchesExplainTime(const Row& row) {
    return row.estimate->fixedSeconds > *row.bestSeconds() / 2;
}

// Whether a product's casts bring it to the left of the ridge, although arithmetic limits it.
std::string ridgeRemark(const Row& row) {
    const Roof* peak = computeRoofFor(*row.device, row.workload);
    const Roof* dram = findRoof(*row.device, "dram");
    return row.limit() == Limit::Compute && peak && dram && row.stages.size() > 1 &&
                   row.intensity() < peak->perSecond / dram->perSecond
               ? " It lies left of the ridge only because its other stages add bytes."
               : "";
}

Remedy remedyFor(const Row& row) {
    if (Remedy remedy = sideWorkRemedy(row); !remedy.text.empty())
        return remedy;
    if (row.limit() == Limit::Launch)
        return launchesExplainTime(row)
                   ? moreWorkRemedy(row, "Fixed costs are over half of the time")
                   : Remedy{"Check what else the time includes, such as work on the host."};
    const std::optional<double> fraction = row.fractionOfRoof();
    return fraction && *fraction < nearRoof && readRoofRemark(row).empty() ? shortfallRemedy(row)
                                                                           : roofRemedy(row);
}

} // namespace

std::vector<Trial> trialsFor(const Row& row) {
    return row.status == Status::Ok && !row.isDisturbed() && row.bound ? remedyFor(row).trials
                                                                       : std::vector<Trial>();
}

std::string diagnosis(const Row& row) {
    if (row.status != Status::Ok)
        return fmt::format("No result ({}): {}{}", nameOf(row.status), row.message,
                           row.message.ends_with('.') ? "" : ".");
    if (row.isDisturbed())
        return "This time was disturbed, so it does not show what limits the kernel. Measure it "
               "again when the machine is idle.";
    if (row.workload.hasUnknownFlops())
        return "Its FLOPs were not counted, so only its bandwidth is known.";
    if (!row.bound)
        return row.device ? "This device has no roof for it yet: measure the roofs."
                          : "Name a device to see what limits it.";

    const std::optional<double> fraction = row.fractionOfRoof();
    std::string state = row.bound->limit == Limit::Compute
                            ? fmt::format("Limited by {} arithmetic",
                                          nameOf(arithmeticOn(row.workload, *row.device)))
                        : row.workload.op() == Operation::AllReduce ? "Limited by the link"
                                                                    : "Limited by memory bandwidth";
    if (row.limit() == Limit::Launch)
        state = launchesExplainTime(row) ? "Limited by launch cost"
                                         : "Far slower than launch cost alone explains";
    if (fraction)
        state += fmt::format(", at {:.0f}% of its roof", 100 * *fraction);
    return state + ". " + remedyFor(row).text + ridgeRemark(row);
}

std::vector<std::string> caveats(const Row& row) {
    if (!row.result)
        return estimateCaveats(row);
    std::vector<std::string> notes = row.result->warnings;
    addOnce(notes, readRoofRemark(row));
    if (row.measuredSeconds() && !row.isImported() && !row.result->verified)
        notes.emplace_back("The worker did not verify this kernel's output.");
    if (const auto fraction = row.fractionOfRoof(); fraction && *fraction > 1)
        notes.push_back(fmt::format("At {:.0f}% of its roof: {}.", std::ceil(100 * *fraction),
                                    whyAboveRoof(row)));
    addOnce(notes, libraryCaveat(row));
    return notes;
}

std::string libraryCaveat(const Row& row) {
    if (!row.estimate || !row.measuredSeconds())
        return {};
    const std::string& provider = row.result->provider;
    const std::string& library = row.estimate->library;
    if (provider.empty() || library.empty() ||
        lowerCase(library).find(lowerCase(provider)) != std::string::npos)
        return {};
    return fmt::format(
        "Measured with {}, but the estimate is calibrated on {}, and libraries differ.", provider,
        library);
}

std::string whyNoSpeedup(const Row& row) {
    if (row.speedup || !row.measuredSeconds() || !row.workload.hasBaseline())
        return {};
    if (row.isDisturbed())
        return "A disturbed time gives no speed-up.";
    return fmt::format("There is no clean {} time of this shape to compare it with{}.",
                       row.baseline().name,
                       row.isImported() ? " in the same file" : " under like conditions");
}

} // namespace rafter
