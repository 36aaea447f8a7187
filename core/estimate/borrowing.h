#pragma once

#include "core/estimate/calibration.h"

// The fit that estimates a Form on a device, and the uncertainty that is added if it was made for
// something else. spreads.h says what a spread is.
namespace rafter {

struct FitChoice {
    const Fit* fit = nullptr;
    const Device* calibrated = nullptr; // null if there is no calibration for this kind of device
    const Device* base = nullptr;       // for a what-if device: the same chip with its real roofs
    bool sameHardware = false;
    bool borrowed = false;
    // Whether the fit's learnt correction is applied. It describes one library's kernels, so it
    // carries over only to a closely related device and a near-identical recipe, such as fp16 for
    // bf16. The correction for attention or experts carries over to any GPU.
    bool keepsCorrection = false;
    bool standsInWhole = false; // fp8-tensorwise's time is used as it is for fp8-rowwise
    Parameters parameters;
    // From the device and the kind of shape. The baseline has it too.
    double sharedSpread = 0;
    double ownSpread = 0; // from the recipe and its options
    std::string basis;
};

// The nearest fit, which points into `set`. Without a `library` it uses the device's default one.
// With `like`, it considers only fits of this recipe (or a near-identical one) that were made on
// the same device and library as `like`.
FitChoice chooseFit(const Form& form, const Device& device, const CalibrationSet& set,
                    std::optional<Library> library, const Fit* like = nullptr);

} // namespace rafter
