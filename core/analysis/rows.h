#pragma once

#include "core/analysis/row.h"
#include "core/protocol/session_data.h"

#include <span>

// Builds rows. All of it is free of shared state, so any thread may call it.
namespace rafter {

Row predictRow(const Workload& workload, const std::shared_ptr<const Device>& device,
               const AnalysisOptions& options = {});

// A predicted row as a model would run it: padded, if its kernel needs that.
Row paddedToRun(Row row);

// The row that a product's speed-up is against, with the time that was used if there is one.
Row baselineRowOf(const Row& row);

// In input order, the devices varying fastest.
std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices,
                             const AnalysisOptions& options = {});

// One row for each of the run's cases. `device` may be null. Rafter's own times may find their
// baselines in the `earlier` runs too.
std::vector<Row> runRows(const Run& run, const Device* device, const AnalysisOptions& options = {},
                         std::span<const Run> earlier = {});
// The same for cases of any of the `runs`.
std::vector<Row> measuredRows(std::span<const Measurement> cases, const Device& device,
                              const AnalysisOptions& options, std::span<const Run> runs);
// The rows of several runs, each on the device that it names.
std::vector<Row> rowsOfRuns(std::span<const Run> runs, const std::vector<Device>& devices,
                            const AnalysisOptions& options = {});

// Every entry on every shown device, with each provider's latest measurement, and then the
// results of the imported runs. `earlier` are rows that this gave with the same options; those that
// still hold are copied, which is several times faster than estimating them again.
std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options = {},
                             std::span<const Row> earlier = {});

} // namespace rafter
