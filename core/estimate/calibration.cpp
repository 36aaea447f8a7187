#include "core/estimate/calibration.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/device/device_identity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

namespace fs = std::filesystem;

Calibration readCalibration(const fs::path& path) {
    const std::string text = readFile(path);
    try {
        return calibrationFromJson(text);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} is not a calibration. {}", path.string(), error.what()));
    }
}

bool hasRoofsOf(const Device& device, const Device& other, RoofOrigin origin) {
    return std::ranges::all_of(other.roofs, [&](const Roof& roof) {
        const Roof* same = findRoof(device, roof.name, origin);
        // Files from before devices had links still describe the same hardware.
        return roof.origin != origin || roof.name == linkRoof ||
               (same && std::abs(same->perSecond / roof.perSecond - 1) < 1e-9);
    });
}

} // namespace

IntervalBand Fit::bandAt(double seconds) const {
    const auto next = std::ranges::upper_bound(bands, seconds, {}, &IntervalBand::seconds);
    if (next == bands.begin())
        return bands.front();
    if (next == bands.end())
        return bands.back();
    const IntervalBand& last = *std::prev(next);
    const double part = std::log(seconds / last.seconds) / std::log(next->seconds / last.seconds);
    return {seconds, std::lerp(last.below, next->below, part),
            std::lerp(last.above, next->above, part)};
}

bool Fit::isOfOneLayer() const {
    return form.op == Operation::Gemm && smallestSizes[1] == largestSizes[1] &&
           smallestSizes[2] == largestSizes[2];
}

bool Fit::isLike(const Fit& other) const {
    return form.op == other.form.op &&
           (servingLibrary ? servingLibrary == other.servingLibrary : library == other.library);
}

bool isSameHardware(const Device& calibrated, const Device& device) {
    return modelIdOf(calibrated) == modelIdOf(device) && calibrated.name == device.name &&
           calibrated.architecture == device.architecture &&
           calibrated.processorCount == device.processorCount &&
           hasRoofsOf(device, calibrated, RoofOrigin::Datasheet) &&
           hasRoofsOf(calibrated, device, RoofOrigin::Datasheet);
}

std::shared_ptr<const CalibrationSet> shippedCalibrations() {
    static const auto shipped = [] {
        auto set = std::make_shared<CalibrationSet>();
        for (const Resource& resource : allResources()) {
            if (!resource.path.starts_with("calibrations/") || !resource.path.ends_with(".json"))
                continue;
            Calibration& calibration =
                set->calibrations.emplace_back(lazyCalibrationFromJson(resource.contents));
            calibration.shipped = true;
            calibration.isAlternative = resource.path.starts_with("calibrations/others/");
        }
        std::ranges::stable_sort(set->calibrations, {}, &Calibration::isAlternative);
        return set;
    }();
    return shipped;
}

CalibrationSet loadCalibrations(const fs::path& folder) {
    CalibrationSet set;
    for (const fs::path& path : filesIn(folder, ".json")) {
        try {
            set.calibrations.push_back(readCalibration(path));
        } catch (const InputError& error) {
            set.problems.push_back(fmt::format("{} Estimates ignore that file.", error.what()));
        }
    }
    std::ranges::copy(shippedCalibrations()->calibrations, std::back_inserter(set.calibrations));
    return set;
}

std::string calibrationFileName(const Device& device) {
    // Every machine calls its processor "cpu", and a home folder may serve several.
    std::string name = device.isCpu() ? fmt::format("{}-{}-{}", modelIdOf(device), device.name,
                                                    device.processorCount)
                                      : std::string(modelIdOf(device));
    name = lowerCase(name.substr(0, 200));
    std::ranges::replace_if(
        name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '-');
    return name + ".json";
}

void saveCalibration(Calibration calibration, const fs::path& path) {
    std::error_code ignored; // the write reports what matters
    if (fs::exists(path, ignored)) {
        Calibration old = readCalibration(path);
        std::erase_if(old.fits, [&](const Fit& fit) {
            return std::ranges::any_of(calibration.fits, [&](const Fit& newer) {
                return newer.form == fit.form && newer.servingLibrary == fit.servingLibrary;
            });
        });
        // The newest come first, and so serve where no library is asked for.
        if (isSameHardware(old.device, calibration.device))
            calibration.fits.insert(calibration.fits.end(), old.fits.begin(), old.fits.end());
    }
    writeFileAtomically(path, calibrationToJson(calibration));
}

} // namespace rafter
