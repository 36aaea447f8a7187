#include "core/filter/timed_steps.h"

#include "core/network/traced_calls.h"
#include "core/session/model_record.h"
#include "core/workload/operation.h"
#include "core/workload/variant.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace rafter {
namespace {

struct StepPlace {
    std::string model;
    std::int64_t tokens = 0;
    std::string setting;

    auto operator<=>(const StepPlace&) const = default;
};

// One workload can be in several steps, as a layer whose shape does not follow the tokens is.
using PlacesOfEntries = std::unordered_map<std::int64_t, std::vector<StepPlace>>;

PlacesOfEntries placesOfEntries(const SessionData& session) {
    PlacesOfEntries places;
    for (const std::string& name : recordedModels(session)) {
        for (const auto& [entryId, layer] : recordedLayers(session, name))
            places[entryId].push_back({name, layer->tokens, layer->setting});
    }
    return places;
}

bool isProfiled(const Row& row) {
    return row.isImported() &&
           (row.run->step || isTracedCall(row.workload) || row.workload.op() == Operation::Kernel);
}

bool hasDistinctNames(const TimedStep& step, const std::vector<Row>& rows) {
    std::unordered_set<std::string_view> names;
    return step.rows.size() > 1 && std::ranges::all_of(step.rows, [&](std::size_t row) {
               return names.insert(rows[row].workload.name).second;
           });
}

// Named layers that are each listed for the same few sizes are a step for each size. None
// otherwise.
std::vector<TimedStep> stepsBySize(const TimedStep& whole, const std::vector<Row>& rows) {
    std::map<std::int64_t, TimedStep> bySize;
    for (const std::size_t index : whole.rows) {
        const Workload& workload = rows[index].workload;
        if (!workload.isProduct())
            return {};
        const Dimension& lead = workload.rules().dimensions.front();
        TimedStep& step = bySize[lead.get(workload)];
        if (workload.op() == Operation::Gemm)
            step.tokens = lead.get(workload);
        else
            step.setting = lead.name + '=' + std::to_string(lead.get(workload));
        step.rows.push_back(index);
    }
    std::vector<TimedStep> steps;
    for (auto& [size, step] : bySize) {
        if (step.rows.size() * bySize.size() != whole.rows.size() || !hasDistinctNames(step, rows))
            return {};
        steps.push_back(std::move(step));
    }
    return steps;
}

// The sum stays 0 if no kind of time is common to the rows that have one.
void addUp(TimedStep& step, const std::vector<Row>& rows) {
    const TimeSource timed =
        rows[step.rows.front()].isImported() ? TimeSource::Imported : TimeSource::Measured;
    for (const TimeSource source : {timed, TimeSource::Estimate, TimeSource::Bound}) {
        step.source = source;
        step.seconds = 0;
        const bool isCommon = std::ranges::all_of(step.rows, [&](std::size_t index) {
            const double seconds = step.secondsOf(rows[index]);
            step.seconds += seconds;
            return seconds > 0 || !rows[index].bestSeconds();
        });
        if (isCommon)
            return;
    }
    step.seconds = 0;
}

} // namespace

double TimedStep::secondsOf(const Row& row) const {
    if (row.status != Status::Ok)
        return 0;
    const auto calls = static_cast<double>(row.workload.count);
    if (source == TimeSource::Estimate)
        return row.estimate ? calls * row.estimate->seconds : 0;
    if (source == TimeSource::Bound)
        return row.bound ? calls * row.bound->seconds : 0;
    return calls * row.cleanSeconds().value_or(0);
}

std::vector<TimedStep> timedStepsOf(const std::vector<Row>& rows, const SessionData* session) {
    const PlacesOfEntries places = session ? placesOfEntries(*session) : PlacesOfEntries();
    const std::vector<StepPlace> noModel(1);
    using Key = std::tuple<StepPlace, std::string_view, std::int64_t, std::string>;
    std::map<Key, std::size_t> positions;
    std::vector<TimedStep> steps;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        const auto known = places.find(row.entryId);
        const bool isProfile = isProfiled(row);
        if (known == places.end() && !isProfile && row.workload.name.empty())
            continue;
        // A profile's kernels run once a step, whatever their recipes.
        const std::string way =
            isProfile ? "" : variantLabel(row.workload) + '\n' + row.distinctProvider();
        for (const StepPlace& place : known == places.end() ? noModel : known->second) {
            const Key key{place, row.device ? std::string_view(row.device->id) : "",
                          row.isImported() ? row.run->id + 1 : 0, way};
            const auto [position, isNew] = positions.emplace(key, steps.size());
            if (isNew)
                steps.push_back({{}, place.model, place.tokens, place.setting, isProfile});
            steps[position->second].rows.push_back(index);
        }
    }
    for (TimedStep& step : std::exchange(steps, {})) {
        if (!step.model.empty() || step.isProfile || hasDistinctNames(step, rows))
            steps.push_back(std::move(step));
        else
            std::ranges::move(stepsBySize(step, rows), std::back_inserter(steps));
    }
    for (TimedStep& step : steps)
        addUp(step, rows);
    return steps;
}

} // namespace rafter
