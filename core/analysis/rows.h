#pragma once

#include "core/analysis/row.h"
#include "core/protocol/session_data.h"

#include <span>

// Builds rows. All of it is free of shared state, so any thread may call it.
namespace rafter {

Row predictRow(const Workload& workload, const std::shared_ptr<const Device>& device,
               const AnalysisOptions& options = {});

// In input order, the devices varying fastest.
std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices,
                             const AnalysisOptions& options = {});

// One row for each of the run's results. `device` may be null.
std::vector<Row> runRows(const Run& run, const Device* device, const AnalysisOptions& options = {});

// The same for several runs, each on the device that it names.
std::vector<Row> rowsOfRuns(std::span<const Run> runs, const std::vector<Device>& devices,
                            const AnalysisOptions& options = {});

// Every entry on every shown device, with each provider's latest measurement, and then the
// results of the imported runs. `earlier` are rows that this gave with the same options; those that
// still hold are copied, which is several times faster than estimating them again.
std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options = {},
                             std::span<const Row> earlier = {});

} // namespace rafter
