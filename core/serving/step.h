#pragma once

#include "core/analysis/row_predictor.h"
#include "core/serving/setting.h"
#include "core/serving/step_tuning.h"

#include <array>
#include <map>

// One pass of a model over some tokens, added up from its operations' estimates.
namespace rafter {

struct StepTime {
    std::array<double, stepPartCount> seconds{};
    std::array<double, stepPartCount> boundSeconds{};
    // For each part, the time that comes from borrowed estimates. spreadSeconds is the sum of those
    // times, each multiplied by its spread.
    std::array<double, stepPartCount> borrowedSeconds{};
    double spreadSeconds = 0;
    std::string whyNone; // set if some operation has no estimate

    double total() const;
    double& operator[](StepPart part) { return seconds.at(static_cast<std::size_t>(part)); }
    double operator[](StepPart part) const { return seconds.at(static_cast<std::size_t>(part)); }
    void add(const StepTime& other, double times);
};

struct StepShape {
    std::int64_t sequences = 1;
    std::int64_t tokens = 1; // the new ones of each
    std::int64_t context = 1;
};

// Estimates steps on one device. It caches the times of operations, so keep it for many steps, and
// on one thread.
class StepEstimator {
public:
    StepEstimator(std::shared_ptr<const Device> device, AnalysisOptions options);

    const std::shared_ptr<const Device>& device() const { return m_predictor.device(); }
    const AnalysisOptions& options() const { return m_options; }
    // The device's baseline recipe, for unquantized layers.
    const Recipe& baseline() const { return m_baseline; }
    // The library that was asked for, or else the one that the device's estimates describe by
    // default.
    Library library() const { return m_library; }
    const std::string& gemmLibrary() const { return m_gemmLibrary; } // as its fit names it

    // The setting must have a recipe. Its lengths and batch are ignored, since `shape` gives them.
    StepTime estimate(const ServedModel& model, const ServingSetting& setting, StepShape shape);

private:
    struct OperationTime {
        double seconds = 0;
        double boundSeconds = 0;
        double borrowedSpread = 0;
        std::string whyNone;
    };
    const OperationTime& operationOf(const Workload& workload);

    AnalysisOptions m_options;
    RowPredictor m_predictor;
    Recipe m_baseline;
    std::string m_gemmLibrary;
    Library m_library;
    std::map<std::string, OperationTime> m_operations;
};

Recipe recipeOfProduct(const ServedModel::Product& product, const ServingSetting& setting,
                       const Recipe& baseline);
MoeShape expertsOnOneDevice(const ServedModel::Experts& experts, const ServingSetting& setting);

} // namespace rafter
