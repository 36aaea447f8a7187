#include "core/analysis/row_predictor.h"

#include "core/analysis/evidence.h"
#include "core/base/error.h"
#include "core/estimate/torchao.h"
#include "core/workload/fused_sizes.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

// A device that lacks the recipe keeps its status, but gets torchao's numbers as torchao gives
// them.
void addTorchaoEstimate(Row& row, const CostOptions& options) {
    try {
        row.estimate = torchaoEstimate(row.workload, row.stages, *row.device, options);
        const Workload baseline = baselineOf(row.workload, row.baseline());
        const double baselineSeconds =
            torchaoEstimate(baseline, expandStages(baseline, options), *row.device, options)
                .seconds;
        row.speedup = exactSpeedup(baselineSeconds, row.estimate->seconds);
        row.speedup->ofBaseline = baseline == row.workload;
        if (const auto bound = boundOf(baseline, expandStages(baseline, options), *row.device))
            row.speedup->baselineBoundSeconds = bound->seconds;
    } catch (const Unsupported& error) {
        if (row.status != Status::Ok)
            return;
        row.message = error.what();
        if (!row.estimate)
            row.status = Status::Unsupported;
    }
}

// The recipes whose kernels do what this one's does, or less: w4a16 for w4a16-nvfp4.
std::vector<Recipe> plainerRelativesOf(const Recipe& recipe, const Fit& borrowed) {
    if (recipe.name == "int8" && borrowed.form.recipe &&
        borrowed.form.recipe->arithmetic == Precision::Fp8)
        return {recipeNamed("fp8-rowwise")};
    if (!recipe.unpacksWeights())
        return {};
    if (const Recipe usual = withScaleGroup(recipe, defaultScaleGroup); usual != recipe)
        return {usual};
    const Recipe& integer = recipeNamed(bitsOf(recipe.weight.element) == 8 ? "w8a16" : "w4a16");
    if (recipe.quantizesActivations())
        return {integer, recipeNamed("int8")};
    return recipe == integer ? std::vector<Recipe>() : std::vector{integer};
}

} // namespace

class RowPredictor::Estimates {
public:
    Estimates(const Device& device, const AnalysisOptions& options)
        : m_device(device),
          m_estimator(device, options.calibrations ? options.calibrations : shippedCalibrations(),
                      options.library),
          m_options(options.cost) {}

    void addTo(Row& row) {
        std::optional<BoundedPrediction> own =
            predict(row.workload, row.stages, row.bound->seconds);
        if (!own)
            return;
        if (row.workload.hasBaseline())
            row.speedup = speedupFor(row, *own);
        row.estimate = std::move(own->prediction.estimate);
    }

private:
    // The recipes of one shape usually come in a row, and share their baseline.
    struct Remembered {
        Workload workload;
        std::optional<BoundedPrediction> predicted;
    };

    std::optional<BoundedPrediction>
    predict(const Workload& workload, const std::vector<Stage>& stages, double boundSeconds) {
        std::optional<Prediction> prediction = m_estimator.predict(workload, stages, m_options);
        if (!prediction)
            return std::nullopt;
        BoundedPrediction own{std::move(*prediction), boundSeconds};
        const bool differsFromBaseline = workload.op() == Operation::Attention
                                             ? hasOwnCacheType(workload)
                                             : workload.recipe != baselineRecipe(m_device);
        if (own.prediction.estimate.borrowed && workload.hasBaseline() && differsFromBaseline)
            anchor(own, workload);
        if (own.prediction.estimate.isOfAnotherRecipe && workload.hasBaseline())
            keepBehindRelatives(own, workload);
        return own;
    }

    const std::optional<BoundedPrediction>& recall(Remembered& last, const Workload& workload) {
        // The anchor is usually the baseline too.
        if (workload == m_baseline.workload)
            return m_baseline.predicted;
        if (workload == m_anchor.workload)
            return m_anchor.predicted;
        if (workload != last.workload) {
            const std::vector<Stage> stages = expandStages(workload, m_options);
            const auto bound = whyUnsupported(workload, m_device)
                                   ? std::nullopt
                                   : boundOf(workload, stages, m_device);
            last = {workload, bound ? predict(workload, stages, bound->seconds) : std::nullopt};
        }
        return last.predicted;
    }

    // What a donor lends is its ratio to its own baseline, and not its time: the difference between
    // two devices or libraries would pass for a gain.
    void anchor(BoundedPrediction& own, const Workload& workload) {
        const Workload plain = baselineOf(workload, baselineRecipe(m_device));
        const std::optional<BoundedPrediction>& here = recall(m_anchor, plain);
        if (!here)
            return;
        Prediction& prediction = own.prediction;
        const double plainSeconds = here->prediction.estimate.seconds;
        if (workload.recipe->isQuantized() && !prediction.isLike(here->prediction)) {
            if (const auto seconds = secondsByOneLayer(workload, prediction, *here))
                prediction.scale(*seconds / prediction.estimate.seconds);
            else if (const auto factor =
                         m_estimator.baselineOverDonors(plain, plainSeconds, m_options, prediction))
                prediction.scale(*factor);
        }
        const double least =
            plainSeconds / mostBorrowedSpeedup(here->boundSeconds, own.boundSeconds);
        if (prediction.estimate.seconds < least)
            prediction.scale(least / prediction.estimate.seconds);
    }

    // A table of one layer tells how the gain changes with m, and nothing of n or k. So the work
    // that the baseline's bound explains is taken to shrink as it does in that layer.
    std::optional<double> secondsByOneLayer(Workload workload, const Prediction& own,
                                            const BoundedPrediction& baseline) {
        if (workload.op() != Operation::Gemm || !own.fit->isOfOneLayer())
            return std::nullopt;
        workload.gemm().n = std::llround(own.fit->largestSizes[1]);
        workload.gemm().k = std::llround(own.fit->largestSizes[2]);
        const Workload plain = baselineOf(workload, baselineRecipe(m_device));
        const std::optional<double> share =
            m_estimator.shareOfBaselineOnDonor(workload, plain, own);
        const std::optional<BoundedPrediction>& here = recall(m_measuredLayer, plain);
        if (!share || !here)
            return std::nullopt;
        const auto workSeconds = [](const BoundedPrediction& one) {
            constexpr double usualShareOfRoof = 0.75;
            const Estimate& estimate = one.prediction.estimate;
            return std::min(estimate.seconds - estimate.fixedSeconds,
                            one.boundSeconds / usualShareOfRoof);
        };
        // A judgement: a kernel that unpacks starts a little later, so a tiny layer gains nothing.
        constexpr double laterStartSeconds = 1e-6;
        const double savedSeconds =
            here->prediction.estimate.seconds * (1 - *share) + laterStartSeconds;
        return baseline.prediction.estimate.seconds + laterStartSeconds -
               savedSeconds * workSeconds(baseline) / workSeconds(*here);
    }

    // Otherwise a recipe without a fit could overtake the one that it is a variation of, only
    // because it borrowed a smoother curve.
    void keepBehindRelatives(BoundedPrediction& own, const Workload& workload) {
        constexpr double tieBreak = 1.001;
        for (const Recipe& recipe : plainerRelativesOf(*workload.recipe, *own.prediction.fit)) {
            Workload relative = workload;
            relative.recipe = recipe;
            Remembered afresh;
            if (const auto& other =
                    recall(afresh, resolvedOn(relative, baselineRecipe(m_device), &m_device))) {
                const double least = tieBreak * other->prediction.estimate.seconds *
                                     own.boundSeconds / other->boundSeconds;
                own.prediction.scale(std::max(1.0, least / own.prediction.estimate.seconds));
            }
        }
    }

    std::optional<Speedup> speedupFor(const Row& row, const BoundedPrediction& own) {
        const Workload baseline = baselineOf(row.workload, row.baseline());
        if (baseline == row.workload) {
            Speedup itself = estimatedSpeedup(own, own);
            itself.ofBaseline = true;
            return itself;
        }
        const std::optional<BoundedPrediction>& other = recall(m_baseline, baseline);
        if (!other)
            return std::nullopt;
        const Speedup speedup = estimatedSpeedup(*other, own);
        // Without fits of both ways on this device, only an assumed factor tells them apart.
        if (speedup.borrowed && row.workload.isLowered() && row.workload.recipe == row.baseline())
            return std::nullopt;
        return speedup;
    }

    const Device& m_device;
    Estimator m_estimator;
    CostOptions m_options;
    Remembered m_anchor;
    Remembered m_baseline;
    Remembered m_measuredLayer;
};

RowPredictor::RowPredictor(std::shared_ptr<const Device> device, const AnalysisOptions& options)
    : m_device(std::move(device)) {
    AnalysisOptions settled = options;
    settled.baseline =
        m_device ? options.baselineOn(*m_device) : options.baseline.value_or(recipeNamed("bf16"));
    m_options = std::make_shared<const AnalysisOptions>(std::move(settled));
    if (m_device && options.model == EstimateModel::Rafter)
        m_estimates = std::make_unique<Estimates>(*m_device, options);
}

RowPredictor::RowPredictor(RowPredictor&&) noexcept = default;
RowPredictor& RowPredictor::operator=(RowPredictor&&) noexcept = default;
RowPredictor::~RowPredictor() = default;

Row RowPredictor::predict(const Workload& workload) {
    Row row{.workload = resolvedOn(workload, *m_options->baseline, m_device.get()),
            .device = m_device,
            .analysis = m_options};
    row.stages = expandStages(row.workload, m_options->cost);
    row.flops = totalFlops(row.stages);
    row.bytes = totalBytes(row.stages);
    // Without its FLOPs, nothing says whether memory or arithmetic limits a kernel.
    if (!m_device || row.workload.hasUnknownFlops())
        return row;
    if (auto reason = whyUnsupported(row.workload, *m_device)) {
        row.status = Status::Unsupported;
        row.message = std::move(*reason);
    } else {
        row.bound = boundOf(row.workload, row.stages, *m_device);
        if (!row.bound)
            row.message = row.workload.op() == Operation::AllReduce
                              ? "no bound: this device's link to others is not known"
                              : "no bound: this device's roof for " +
                                    nameOf(arithmeticOn(row.workload, *m_device)) + " is not known";
    }
    if (m_options->model == EstimateModel::Torchao)
        addTorchaoEstimate(row, m_options->cost);
    else if (row.bound)
        m_estimates->addTo(row);
    return row;
}

} // namespace rafter
