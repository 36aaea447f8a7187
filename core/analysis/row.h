#pragma once

#include "core/device/bound.h"
#include "core/estimate/estimate.h"
#include "core/estimate/library.h"
#include "core/estimate/speedup.h"
#include "core/protocol/result.h"

namespace rafter {

struct CalibrationSet;

enum class EstimateModel { Rafter, Torchao };

struct AnalysisOptions {
    std::optional<Recipe> baseline; // none: each device's own
    EstimateModel model = EstimateModel::Rafter;
    CostOptions cost;
    std::shared_ptr<const CalibrationSet> calibrations; // null: only the shipped ones
    std::optional<Library> library; // none: the one that each device was first calibrated with

    const Recipe& baselineOn(const Device& device) const {
        return baseline ? *baseline : baselineRecipe(device);
    }
};

// One workload on one device, with its bound, estimate and measurement side by side.
// Tables, plots and exports all read these.
struct Row {
    Workload workload;                    // resolved
    std::int64_t entryId = 0;             // the session entry behind it, or 0
    std::shared_ptr<const Device> device; // null only for an import that named none
    // The options that the row was made with, with the baseline filled in.
    std::shared_ptr<const AnalysisOptions> analysis;
    Status status = Status::Ok;
    std::string message;

    std::vector<Stage> stages;
    double flops = 0;
    double bytes = 0;
    std::optional<Bound> bound;
    std::optional<Estimate> estimate;
    std::optional<Speedup> speedup;

    std::shared_ptr<const Result> result; // null if only predicted
    std::shared_ptr<const RunInfo> run;
    std::shared_ptr<const Result> baselineResult; // what a measured speed-up is against
    // Some case on this row's device was measured with several providers.
    bool hasRivals = false;
    // For an imported time: Rafter's own measurement of the same case, else its estimate.
    std::optional<double> referenceSeconds;
    bool referenceMeasured = false;

    const Recipe& baseline() const { return analysis->baseline.value(); }
    // The provider's name, if it was asked for or is needed to tell this row from the same case by
    // another provider. Otherwise empty.
    const std::string& distinctProvider() const {
        return hasRivals && result && workload.provider.empty() ? result->provider
                                                                : workload.provider;
    }
    bool isImported() const { return run && run->kind == RunKind::Imported; }
    bool hasVerdict() const; // it has a speed-up and is not the baseline itself
    double intensity() const { return bytes > 0 ? flops / bytes : 0; }
    std::optional<double> measuredSeconds() const;
    std::optional<double> cleanSeconds() const; // the same, unless it was disturbed
    bool isDisturbed() const { return measuredSeconds() && !cleanSeconds(); }
    std::optional<double> bestSeconds() const;    // measured, else estimated, else the bound
    std::optional<double> fractionOfRoof() const; // bound over clean time; never clamped
    std::optional<Limit> limit() const;
};

// The baseline that was used: its recipe alone, and with its provider, as in "bf16 by cuBLASLt".
const std::string& baselineName(const Row& row);
std::string speedupAgainst(const Row& row);
// What limits the row, as shown to users: for an all-reduce, "the link" in place of "memory". The
// row must have a bound.
std::string limitText(const Row& row);
std::string statusText(const Row& row);          // "failed: why"; empty if it is ok
std::string speedupText(const Speedup& speedup); // "1.42×", or "1.42× est."
std::string intervalText(const Estimate& estimate);
// The verdict as shown to users: "faster", or "faster (borrowed)" for a borrowed estimate. A row
// without a speed-up gives "disturbed", "no baseline" or nothing.
std::string verdictLabel(const Row& row);

} // namespace rafter
