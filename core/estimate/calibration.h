#pragma once

#include "core/estimate/form.h"
#include "core/estimate/launches.h"
#include "core/estimate/library.h"

#include <filesystem>
#include <memory>

namespace rafter {

// The 10th and 90th percentile of log(measured / estimated), for estimates near `seconds`.
struct IntervalBand {
    double seconds = 0;
    double below = 0; // both are distances, so never negative
    double above = 0;
};

// One form on one device with one library.
struct Fit {
    Form form;
    std::string library;                   // with its version
    std::string source;                    // who measured, and how
    std::optional<Library> servingLibrary; // the one that `library` names, if any
    std::int64_t sampleCount = 0;
    Parameters parameters;
    LazyCorrection correction;
    std::vector<IntervalBand> bands; // ascending, and never empty
    std::array<float, sizeFeatureCount> smallestSizes{};
    std::array<float, sizeFeatureCount> largestSizes{};
    bool sawUnaligned = false;

    IntervalBand bandAt(double seconds) const;
    bool isOfOneLayer() const;           // a GEMM whose n and k never varied
    bool isLike(const Fit& other) const; // has the same operation and library
};

struct Calibration {
    Device device; // with the roofs that the parameters are fractions of
    std::vector<Fit> fits;
    bool shipped = false;
    // It is for another library than the one that the device's estimates use by default.
    bool isAlternative = false;
};

std::string calibrationToJson(const Calibration& calibration);
Calibration calibrationFromJson(std::string_view text); // throws InputError
// Reads text that calibrationToJson() wrote, which must outlive the result. Each fit's correction,
// which is nearly all of the text, is parsed when it is first used.
Calibration lazyCalibrationFromJson(std::string_view text);

// Whether a calibration made on `calibrated` is valid for `device`. A CPU's measured roofs may have
// drifted in between.
bool isSameHardware(const Device& calibrated, const Device& device);

struct CalibrationSet {
    std::vector<Calibration> calibrations; // the user's first, and the alternatives last
    std::vector<std::string> problems;     // a sentence for each user file that cannot be read
};

std::shared_ptr<const CalibrationSet> shippedCalibrations();
// The calibrations in the folder, followed by the shipped ones.
CalibrationSet loadCalibrations(const std::filesystem::path& folder);
std::string calibrationFileName(const Device& device);

// Keeps the file's fits for the same device that are of other forms or serving libraries. Throws
// InputError, and leaves the file alone, if the file is not a calibration.
void saveCalibration(Calibration calibration, const std::filesystem::path& path);

} // namespace rafter
