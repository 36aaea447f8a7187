#pragma once

#include "core/base/progress.h"
#include "core/estimate/calibration.h"
#include "core/estimate/held_out_error.h"
#include "core/protocol/result.h"

// Fits the estimate to measured times, and says how well it predicts those that it did not see.
namespace rafter {

constexpr std::size_t fewestSamplesPerForm = 8;

struct TimedWorkload {
    Workload workload; // resolved
    double seconds = 0;
    std::string library; // times from different libraries or cache modes are never mixed in a fit
    std::string source;
};

// The results that have an undisturbed time. If `library` or `source` is empty, it is taken from
// the runs.
std::vector<TimedWorkload> timesOf(const std::vector<Run>& runs, const std::string& library = {},
                                   const std::string& source = {});

// The cross-validated error of one fit: each time is predicted by a fit that saw no shape with the
// same (n,k).
struct FitReport {
    Form form;
    std::string library;
    std::vector<Scored> scored;
    std::vector<Scored> speedups; // of the shapes that were also timed in the baseline recipe
    bool byShape = false;         // there were too few (n,k), so single shapes were left out

    // How often the estimate and the measurement agree on whether the speed-up is above 1.05.
    std::optional<double> verdictsRight() const;
};

struct CalibrationOutcome {
    Calibration calibration;
    std::vector<FitReport> reports; // one for each fit
    std::vector<std::string> notes; // what was left out, and why
};

// Throws InputError if nothing can be fitted, or Cancelled from `progress`.
CalibrationOutcome calibrate(const std::vector<TimedWorkload>& times, const Device& device,
                             const Progress& progress = {});

} // namespace rafter
