#pragma once

#include "core/analysis/row.h"
#include "core/protocol/session_data.h"

#include <span>

// Builds rows. All of it is free of shared state, so any thread may call it.
namespace rafter {

Row predictRow(const Workload& workload, const std::shared_ptr<const Device>& device,
               const AnalysisOptions& options = {});

// The predicted row as a model would run it, which is with a padded shape if its kernel needs one.
Row paddedToRun(Row row);

// The baseline row that a product's speed-up is against, with the measured time that was used, if
// any.
Row baselineRowOf(const Row& row);

// In input order, the devices varying fastest.
std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices,
                             const AnalysisOptions& options = {});

// One row for each of the run's cases. `device` may be null. Times that Rafter measured may also
// take their baselines from the `earlier` runs.
std::vector<Row> runRows(const Run& run, const Device* device, const AnalysisOptions& options = {},
                         std::span<const Run> earlier = {});
// One row for each of `cases`, which may come from any of the `runs` and take their baselines from
// them.
std::vector<Row> measuredRows(std::span<const Measurement> cases, const Device& device,
                              const AnalysisOptions& options, std::span<const Run> runs);
// The rows of several runs, each on the device that it names.
std::vector<Row> rowsOfRuns(std::span<const Run> runs, const std::vector<Device>& devices,
                            const AnalysisOptions& options = {});

// A row for every entry on every shown device, with each provider's latest measurement, followed by
// the results of the imported runs. `earlier` is the result of a previous call with the same
// options. A prediction in it is reused if its workload and device are unchanged, which is several
// times faster than estimating it again.
std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options = {},
                             std::span<const Row> earlier = {});

} // namespace rafter
