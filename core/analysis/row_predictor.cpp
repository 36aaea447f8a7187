#include "core/analysis/row_predictor.h"

#include "core/base/error.h"
#include "core/estimate/estimator.h"
#include "core/estimate/torchao.h"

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
        row.speedup = speedupOf(baselineSeconds, row.estimate->seconds, 0, 0);
    } catch (const Unsupported& error) {
        if (row.status != Status::Ok)
            return;
        row.message = error.what();
        if (!row.estimate)
            row.status = Status::Unsupported;
    }
}

} // namespace

class RowPredictor::Estimates {
public:
    Estimates(const Device& device, const AnalysisOptions& options)
        : m_estimator(device, options.calibrations ? options.calibrations : shippedCalibrations()),
          m_options(options.cost) {}

    void addTo(Row& row) {
        std::optional<Prediction> prediction =
            m_estimator.predict(row.workload, row.stages, m_options);
        if (!prediction)
            return;
        if (row.workload.isProduct())
            row.speedup = speedupFor(row, *prediction);
        row.estimate = std::move(prediction->estimate);
    }

private:
    std::optional<Speedup> speedupFor(const Row& row, const Prediction& prediction) {
        Workload baseline = baselineOf(row.workload, row.baseline());
        if (baseline == row.workload)
            return speedupOf(prediction.estimate.seconds, prediction.estimate.seconds, 0, 0);
        // The recipes of one shape usually come in a row.
        if (baseline != m_lastBaseline) {
            m_baselinePrediction =
                whyUnsupported(baseline, *row.device)
                    ? std::nullopt
                    : m_estimator.predict(baseline, expandStages(baseline, m_options), m_options);
            m_lastBaseline = std::move(baseline);
        }
        if (!m_baselinePrediction)
            return std::nullopt;
        return speedupBetween(*m_baselinePrediction, prediction);
    }

    Estimator m_estimator;
    CostOptions m_options;
    Workload m_lastBaseline;
    std::optional<Prediction> m_baselinePrediction;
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
    Row row{.workload = resolved(workload, *m_options->baseline),
            .device = m_device,
            .analysis = m_options};
    row.stages = expandStages(row.workload, m_options->cost);
    row.flops = totalFlops(row.stages);
    row.bytes = totalBytes(row.stages);
    if (!m_device)
        return row;
    if (auto reason = whyUnsupported(row.workload, *m_device)) {
        row.status = Status::Unsupported;
        row.message = std::move(*reason);
    } else {
        row.bound = boundOf(row.workload, row.stages, *m_device);
        if (!row.bound)
            row.message = "no bound: this device's roof for " + nameOf(arithmeticOf(row.workload)) +
                          " is not known";
    }
    if (m_options->model == EstimateModel::Torchao)
        addTorchaoEstimate(row, m_options->cost);
    else if (row.bound)
        m_estimates->addTo(row);
    return row;
}

} // namespace rafter
