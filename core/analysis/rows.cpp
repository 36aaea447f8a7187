#include "core/analysis/rows.h"

#include "core/analysis/layer_map.h"
#include "core/analysis/row_predictor.h"
#include "core/base/parallel.h"
#include "core/workload/words.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

namespace rafter {
namespace {

using SharedDevice = std::shared_ptr<const Device>;

// The latest result of each provider of one case, oldest first.
class Latest {
public:
    // A case that failed before any kernel was chosen names no provider. It stands in for what its
    // own target measured before; if there is nothing, then only until anything is measured again.
    void add(const Measurement& next) {
        std::string provider = next.result->provider;
        const auto isOwn = [&](const Held& held) {
            return held.measurement.run->source == next.run->source;
        };
        const bool isNameless = provider.empty();
        if (const auto own = std::ranges::find_if(m_held, isOwn); isNameless && own != m_held.end())
            provider = own->provider;
        std::erase_if(m_held, [&](const Held& held) {
            return held.provider.empty() || held.provider == provider ||
                   ((isNameless || held.measurement.result->provider.empty()) && isOwn(held));
        });
        m_held.push_back({next, std::move(provider)});
    }

    const Measurement& newest() const { return m_held.back().measurement; }

    std::vector<Measurement> byProvider() const {
        std::vector<Measurement> sorted(m_held.size());
        std::ranges::transform(m_held, sorted.begin(), &Held::measurement);
        std::ranges::stable_sort(sorted, {},
                                 [](const Measurement& each) { return each.result->provider; });
        return sorted;
    }

private:
    struct Held {
        Measurement measurement;
        std::string provider; // that it stands for
    };

    std::vector<Held> m_held;
};

// Timings that may be set against each other: Rafter's own under the same conditions, or those of
// one imported run. A provider's own baseline comes before another's, and so does a layer's own.
class ComparableTimings {
public:
    void add(const Measurement& measurement) {
        const Result& result = *measurement.result;
        const bool timed = result.status == Status::Ok && result.timing;
        // A time no longer counts once the same case has been found to be wrong.
        if (!timed && result.status != Status::Incorrect)
            return;
        for (const std::string& key : keysOf(result.workload, measurement))
            m_latest[key] = timed ? &result.timing.value() : nullptr;
    }

    const Timing* find(const Workload& workload, const Measurement& other) const {
        for (const std::string& key : keysOf(workload, other)) {
            if (const auto found = m_latest.find(key); found != m_latest.end())
                return found->second;
        }
        return nullptr;
    }

private:
    // The best match first.
    static std::array<std::string, 3> keysOf(Workload workload, const Measurement& measurement) {
        workload.provider.clear();
        const RunInfo& run = *measurement.run;
        std::string key = caseKey(workload);
        for (const char* condition : timingConditions) {
            const auto found = run.conditions.find(condition);
            key.append("\n").append(found == run.conditions.end() ? "" : found->second);
        }
        const std::string byProvider = key + '\n' + measurement.result->provider;
        return {byProvider + '\n' + workload.name, byProvider, key};
    }

    std::unordered_map<std::string, const Timing*> m_latest;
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
    const Workload baseline = baselineOf(row.workload, row.baseline());
    const bool isBaseline = baseline == row.workload;
    if (const Timing* other = isBaseline ? &own : timings.find(baseline, measurement)) {
        // Half of it to each side, as a median lies between its samples' quartiles.
        const double noise = isBaseline ? 0 : noiseBetween(own, *other) / 2;
        row.speedup = speedupOf(other->medianSeconds, own.medianSeconds, noise, noise);
        row.speedup->measured = true;
    }
}

void addReference(Row& row, const Latest* latest) {
    const Measurement* own = latest ? &latest->newest() : nullptr;
    row.referenceMeasured = own && own->result->status == Status::Ok && own->result->timing;
    if (row.referenceMeasured)
        row.referenceSeconds = own->result->timing->medianSeconds;
    else if (row.estimate)
        row.referenceSeconds = row.estimate->seconds;
}

SharedDevice shareDevice(const Device* device) {
    return device ? std::make_shared<const Device>(*device) : nullptr;
}

// `rowOf(index, predictor)` for each index below `count` on each device, the devices varying
// fastest.
template <typename RowOf>
std::vector<Row> rowsOnEach(const std::vector<SharedDevice>& devices, std::size_t count,
                            const AnalysisOptions& options, const RowOf& rowOf) {
    std::vector<Row> rows(count * devices.size());
    inShares(count, [&](std::size_t first, std::size_t end) {
        for (std::size_t device = 0; device < devices.size(); ++device) {
            RowPredictor predictor(devices[device], options);
            for (std::size_t index = first; index < end; ++index)
                rows[index * devices.size() + device] = rowOf(index, predictor);
        }
    });
    return rows;
}

// Each prediction with its latest measurement, once for each provider that has one.
std::vector<Row>
withMeasurements(std::vector<Row> predicted,
                 const std::unordered_map<std::string, LayerMap<Latest>>& measurements,
                 const std::unordered_map<std::string, ComparableTimings>& timings) {
    std::vector<Row> rows;
    rows.reserve(predicted.size());
    std::set<const Device*> contested;
    for (Row& row : predicted) {
        const auto measured = measurements.find(row.device->id);
        const Latest* found =
            measured == measurements.end() ? nullptr : measured->second.find(row.workload);
        if (!found) {
            rows.push_back(std::move(row));
            continue;
        }
        const std::vector<Measurement> latest = found->byProvider();
        if (latest.size() > 1)
            contested.insert(row.device.get());
        for (const Measurement& measurement : latest)
            attach(rows.emplace_back(row), measurement, timings.at(row.device->id));
    }
    for (Row& row : rows)
        row.hasRivals = contested.contains(row.device.get());
    return rows;
}

// The predictions among a session's earlier rows.
class EarlierPredictions {
public:
    explicit EarlierPredictions(std::span<const Row> rows) : m_rows(rows) {
        m_firstOfEntry.reserve(rows.size());
        for (std::size_t index = 0; index < rows.size() && rows[index].entryId != 0; ++index)
            m_firstOfEntry.emplace(rows[index].entryId, index);
    }

    // The earlier rows' own copy of the device, if it has not changed since.
    SharedDevice share(const Device& device) const {
        for (const Row& row : m_rows) {
            if (row.entryId == 0 || row.entryId != m_rows.front().entryId)
                break;
            if (*row.device == device)
                return row.device;
        }
        return shareDevice(&device);
    }

    const Row* find(const Entry& entry, const SharedDevice& device) const {
        const auto first = m_firstOfEntry.find(entry.id);
        if (first == m_firstOfEntry.end())
            return nullptr;
        for (const Row& row : m_rows.subspan(first->second)) {
            if (row.entryId != entry.id)
                break;
            if (row.device == device && !row.result &&
                row.workload == resolved(entry.workload, row.baseline()))
                return &row;
        }
        return nullptr;
    }

private:
    std::span<const Row> m_rows;
    std::unordered_map<std::int64_t, std::size_t> m_firstOfEntry;
};

} // namespace

Row predictRow(const Workload& workload, const SharedDevice& device,
               const AnalysisOptions& options) {
    return RowPredictor(device, options).predict(workload);
}

std::vector<Row> predictRows(const std::vector<Workload>& workloads,
                             const std::vector<Device>& devices, const AnalysisOptions& options) {
    std::vector<SharedDevice> shared;
    shared.reserve(devices.size());
    for (const Device& device : devices)
        shared.push_back(shareDevice(&device));
    return rowsOnEach(shared, workloads.size(), options,
                      [&](std::size_t index, RowPredictor& predictor) {
                          return predictor.predict(workloads[index]);
                      });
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

std::vector<Row> rowsOfRuns(std::span<const Run> runs, const std::vector<Device>& devices,
                            const AnalysisOptions& options) {
    std::vector<Row> rows;
    for (const Run& run : runs)
        std::ranges::move(runRows(run, deviceWithId(devices, run.info.deviceId), options),
                          std::back_inserter(rows));
    return rows;
}

std::vector<Row> sessionRows(const SessionData& session, const AnalysisOptions& options,
                             std::span<const Row> earlier) {
    std::unordered_map<std::string, LayerMap<Latest>> measurements;
    std::unordered_map<std::string, LayerMap<Latest>> references; // for imported times
    std::unordered_map<std::string, ComparableTimings> timings;
    for (const Run& run : session.runs) {
        if (run.info.kind != RunKind::Measured)
            continue;
        const auto info = std::make_shared<const RunInfo>(run.info);
        for (const auto& result : run.results) {
            for (Latest* latest : measurements[run.info.deviceId].slotsOf(result->workload))
                latest->add({result, info});
            for (Latest* latest :
                 references[run.info.deviceId].slotsOf(byAnyProvider(result->workload)))
                latest->add({result, info});
            timings[run.info.deviceId].add({result, info});
        }
    }
    const EarlierPredictions predictions(earlier);
    std::vector<SharedDevice> shown;
    for (const std::string& id : session.shownDeviceIds) {
        if (const Device* device = deviceWithId(session.devices, id))
            shown.push_back(predictions.share(*device));
    }

    const auto rowOf = [&](std::size_t index, RowPredictor& predictor) {
        const Entry& entry = session.entries[index];
        const Row* known = predictions.find(entry, predictor.device());
        Row row = known ? *known : predictor.predict(entry.workload);
        row.entryId = entry.id;
        return row;
    };
    std::vector<Row> rows = rowsOnEach(shown, session.entries.size(), options, rowOf);
    if (!measurements.empty())
        rows = withMeasurements(std::move(rows), measurements, timings);
    for (const Run& run : session.runs) {
        if (run.info.kind != RunKind::Imported)
            continue;
        for (Row& row : rowsOfRuns({&run, 1}, session.devices, options)) {
            addReference(row, references[run.info.deviceId].find(row.workload));
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

} // namespace rafter
