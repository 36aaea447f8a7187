#pragma once

#include "core/analysis/row.h"
#include "core/protocol/session_data.h"

// Builds rows. All of it is free of shared state, so any thread may call it.
namespace rafter {

enum class EstimateModel { Rafter, Torchao };

struct AnalysisOptions {
    const Recipe* baseline = nullptr; // null: each device's own
    EstimateModel model = EstimateModel::Rafter;
    CostOptions cost;
};

Row predictRow(const Workload& workload, const std::shared_ptr<const Device>& device,
               const AnalysisOptions& options = {});

// In input order, the devices varying fastest.
std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices,
                             const AnalysisOptions& options = {});

// One row for each of the run's results. `device` may be null.
std::vector<Row> runRows(const Run& run, const Device* device, const AnalysisOptions& options = {});

// Every entry on every shown device, with its latest measurement if there is one, and then the
// results of the imported runs.
std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options = {});

} // namespace rafter
