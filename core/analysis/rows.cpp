#include "core/analysis/rows.h"

#include "core/workload/words.h"

#include <algorithm>
#include <unordered_map>

namespace rafter {
namespace {

using SharedDevice = std::shared_ptr<const Device>;

struct Measurement {
    std::shared_ptr<const Result> result;
    std::shared_ptr<const RunInfo> run;
};

// The latest measurement of each case on one device.
class LatestMeasurements {
public:
    void add(const Measurement& measurement) {
        const std::string key = caseKey(measurement.result->workload);
        m_latest[key] = measurement;
        m_latest[key + '\n' + measurement.result->workload.name] = measurement;
    }

    // A layer's own measurement if it has one, else that of the same work under another name.
    const Measurement* find(const Workload& workload) const {
        if (m_latest.empty())
            return nullptr;
        const std::string key = caseKey(workload);
        auto found = m_latest.find(key + '\n' + workload.name);
        if (found == m_latest.end())
            found = m_latest.find(key);
        return found == m_latest.end() ? nullptr : &found->second;
    }

private:
    std::unordered_map<std::string, Measurement> m_latest;
};

void attach(Row& row, const Measurement& measurement) {
    row.result = measurement.result;
    row.run = measurement.run;
    row.status = measurement.result->status;
    row.message = measurement.result->message;
}

const Device* deviceWithId(const SessionData& session, const std::string& id) {
    const auto found = std::ranges::find(session.devices, id, &Device::id);
    return found == session.devices.end() ? nullptr : &*found;
}

} // namespace

Row predictRow(const Workload& workload, const SharedDevice& device,
               const AnalysisOptions& options) {
    Row row{.device = device, .baseline = options.baseline};
    if (!row.baseline)
        row.baseline = device ? &baselineRecipe(*device) : &recipeNamed("bf16");
    row.workload = resolved(workload, *row.baseline);
    row.stages = expandStages(row.workload, options.cost);
    row.flops = totalFlops(row.stages);
    row.bytes = totalBytes(row.stages);
    if (!device)
        return row;
    if (auto reason = whyUnsupported(row.workload, *device)) {
        row.status = Status::Unsupported;
        row.message = std::move(*reason);
        return row;
    }
    row.bound = boundOf(row.workload, row.stages, *device);
    if (!row.bound)
        row.message = "no bound: this device's roof for " + nameOf(arithmeticOf(row.workload)) +
                      " is not known";
    return row;
}

std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices, const AnalysisOptions& options) {
    std::vector<SharedDevice> shared;
    shared.reserve(devices.size());
    for (const Device& device : devices)
        shared.push_back(std::make_shared<const Device>(device));
    std::vector<Row> rows;
    rows.reserve(workloads.size() * devices.size());
    for (const Workload& workload : workloads) {
        for (const SharedDevice& device : shared)
            rows.push_back(predictRow(workload, device, options));
    }
    return rows;
}

std::vector<Row> runRows(const Run& run, const Device* device, const AnalysisOptions& options) {
    const SharedDevice shared = device ? std::make_shared<const Device>(*device) : nullptr;
    const auto info = std::make_shared<const RunInfo>(run.info);
    std::vector<Row> rows;
    rows.reserve(run.results.size());
    for (const auto& result : run.results)
        attach(rows.emplace_back(predictRow(result->workload, shared, options)), {result, info});
    return rows;
}

std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options) {
    std::unordered_map<std::string, LatestMeasurements> measurements;
    for (const Run& run : session.runs) {
        if (run.info.kind != RunKind::Measured)
            continue;
        const auto info = std::make_shared<const RunInfo>(run.info);
        for (const auto& result : run.results)
            measurements[run.info.deviceId].add({result, info});
    }
    std::vector<SharedDevice> shown;
    for (const std::string& id : session.shownDeviceIds) {
        if (const Device* device = deviceWithId(session, id))
            shown.push_back(std::make_shared<const Device>(*device));
    }

    std::vector<Row> rows;
    rows.reserve(session.entries.size() * shown.size());
    for (const Entry& entry : session.entries) {
        for (const SharedDevice& device : shown) {
            Row& row = rows.emplace_back(predictRow(entry.workload, device, options));
            row.entryId = entry.id;
            if (const Measurement* measurement = measurements[device->id].find(row.workload))
                attach(row, *measurement);
        }
    }
    for (const Run& run : session.runs) {
        if (run.info.kind == RunKind::Imported)
            std::ranges::move(runRows(run, deviceWithId(session, run.info.deviceId), options),
                              std::back_inserter(rows));
    }
    return rows;
}

} // namespace rafter
