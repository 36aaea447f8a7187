#include "core/analysis/rows.h"

#include "core/analysis/row_predictor.h"
#include "core/workload/words.h"

#include <algorithm>
#include <cmath>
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

// Timings that may be set against each other: Rafter's own under the same conditions, or those of
// one imported run, where a provider's own baseline comes before another's.
class ComparableTimings {
public:
    void add(const Measurement& measurement) {
        if (!measurement.result->timing || measurement.result->status != Status::Ok)
            return;
        const std::string key = keyOf(measurement.result->workload, *measurement.run);
        m_latest[key] = measurement.result.get();
        m_latest[key + measurement.result->provider] = measurement.result.get();
    }

    const Timing* find(const Workload& workload, const Measurement& other) const {
        const std::string key = keyOf(workload, *other.run);
        auto found = m_latest.find(key + other.result->provider);
        if (found == m_latest.end() || other.run->kind == RunKind::Measured)
            found = m_latest.find(key);
        return found == m_latest.end() ? nullptr : &found->second->timing.value();
    }

private:
    static std::string keyOf(const Workload& workload, const RunInfo& run) {
        std::string key = caseKey(workload) + '\n';
        for (const char* condition : {"cache", "mode", "threads"}) {
            const auto found = run.conditions.find(condition);
            key += (found == run.conditions.end() ? "" : found->second) + '\n';
        }
        return key;
    }

    std::unordered_map<std::string, const Result*> m_latest;
};

void attach(Row& row, const Measurement& measurement, const ComparableTimings& timings) {
    row.result = measurement.result;
    row.run = measurement.run;
    row.status = measurement.result->status;
    row.message = measurement.result->message;
    if (row.status != Status::Ok)
        row.speedup.reset();
    if (!row.measuredSeconds() || !row.workload.isProduct())
        return;
    const Timing& own = row.result->timing.value();
    const Workload baseline = baselineOf(row.workload, *row.baseline);
    const bool isBaseline = baseline == row.workload;
    if (const Timing* other = isBaseline ? &own : timings.find(baseline, measurement)) {
        // Each median is taken to lie between its samples' quartiles.
        const double noise =
            isBaseline ? 0 : std::hypot(own.spread.value_or(0), other->spread.value_or(0)) / 2;
        row.speedup = speedupOf(other->medianSeconds, own.medianSeconds, noise, noise);
        row.speedup->measured = true;
    }
}

void addReference(Row& row, const Measurement* own) {
    row.referenceMeasured = own && own->result->status == Status::Ok && own->result->timing;
    if (row.referenceMeasured)
        row.referenceSeconds = own->result->timing->medianSeconds;
    else if (row.estimate)
        row.referenceSeconds = row.estimate->seconds;
}

const Device* deviceWithId(const SessionData& session, const std::string& id) {
    const auto found = std::ranges::find(session.devices, id, &Device::id);
    return found == session.devices.end() ? nullptr : &*found;
}

SharedDevice shareDevice(const Device* device) {
    return device ? std::make_shared<const Device>(*device) : nullptr;
}

} // namespace

Row predictRow(const Workload& workload, const SharedDevice& device,
               const AnalysisOptions& options) {
    return RowPredictor(device, options).predict(workload);
}

std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices, const AnalysisOptions& options) {
    std::vector<RowPredictor> predictors;
    predictors.reserve(devices.size());
    for (const Device& device : devices)
        predictors.emplace_back(shareDevice(&device), options);
    std::vector<Row> rows;
    rows.reserve(workloads.size() * devices.size());
    for (const Workload& workload : workloads) {
        for (RowPredictor& predictor : predictors)
            rows.push_back(predictor.predict(workload));
    }
    return rows;
}

std::vector<Row> runRows(const Run& run, const Device* device, const AnalysisOptions& options) {
    const auto info = std::make_shared<const RunInfo>(run.info);
    ComparableTimings timings;
    for (const auto& result : run.results)
        timings.add({result, info});
    RowPredictor predictor(shareDevice(device), options);
    std::vector<Row> rows;
    rows.reserve(run.results.size());
    for (const auto& result : run.results) {
        Row& row = rows.emplace_back(predictor.predict(result->workload));
        attach(row, {result, info}, timings);
        if (run.info.kind == RunKind::Imported)
            addReference(row, nullptr);
    }
    return rows;
}

std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options) {
    std::unordered_map<std::string, LatestMeasurements> measurements;
    std::unordered_map<std::string, ComparableTimings> timings;
    for (const Run& run : session.runs) {
        if (run.info.kind != RunKind::Measured)
            continue;
        const auto info = std::make_shared<const RunInfo>(run.info);
        for (const auto& result : run.results) {
            measurements[run.info.deviceId].add({result, info});
            timings[run.info.deviceId].add({result, info});
        }
    }
    std::vector<RowPredictor> shown;
    for (const std::string& id : session.shownDeviceIds) {
        if (const Device* device = deviceWithId(session, id))
            shown.emplace_back(shareDevice(device), options);
    }

    std::vector<Row> rows;
    rows.reserve(session.entries.size() * shown.size());
    for (const Entry& entry : session.entries) {
        for (RowPredictor& predictor : shown) {
            Row& row = rows.emplace_back(predictor.predict(entry.workload));
            row.entryId = entry.id;
            if (const Measurement* measurement = measurements[row.device->id].find(row.workload))
                attach(row, *measurement, timings[row.device->id]);
        }
    }
    for (const Run& run : session.runs) {
        if (run.info.kind != RunKind::Imported)
            continue;
        for (Row& row : runRows(run, deviceWithId(session, run.info.deviceId), options)) {
            addReference(row, measurements[run.info.deviceId].find(row.workload));
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

} // namespace rafter
