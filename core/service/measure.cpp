#include "core/service/measure.h"

#include "core/analysis/rows.h"
#include "core/io/write/chrome_trace.h"
#include "core/service/target_run.h"
#include "core/session/session.h"

#include <future>

namespace rafter {
namespace {

SessionData sessionToMeasureInto(const Context& context) {
    SessionData data;
    if (context.session) {
        context.session([&](const Session& session) {
            if (session.isReadOnly())
                throw InputError("This session is read-only. Save a copy of it to measure.");
            data = session.data();
        });
    }
    return data;
}

} // namespace

MeasureOutcome measure(const MeasureOrder& order, const Context& context) {
    // One target's fault in the input or the session stops the others too.
    std::stop_source stop;
    const std::stop_callback passOn(context.stop, [&] { stop.request_stop(); });
    Context own = context;
    own.stop = stop.get_token();

    SharedMeasuring shared{order, own, sessionToMeasureInto(context)};
    MeasureOutcome outcome{.analysis = settle(&shared.before, order.analysis, context.environment)};
    shared.baseline = outcome.analysis.baseline;
    for (const Entry& entry : shared.before.entries) {
        if (order.everyEntry || (order.entries && order.entries->contains(entry.id)))
            shared.workloads.push_back(entry.workload);
    }
    std::ranges::copy(order.shapes.workloads, std::back_inserter(shared.workloads));
    if (shared.workloads.empty() && (order.everyEntry || order.entries))
        throw InputError("There is nothing to measure. Add workloads first.");
    shared.caseCount = shared.workloads.size() * order.targets.size();

    const auto runOn = [&](const Target& target) -> std::optional<MeasuredRun> {
        try {
            return measureOnTarget(target, shared);
        } catch (const WorkerUnavailable& error) {
            if (order.targets.size() == 1)
                throw;
            own.onNote(error.what()); // at once, since the other targets may take hours
            return std::nullopt;
        } catch (const Cancelled&) {
            return std::nullopt;
        } catch (...) {
            stop.request_stop();
            throw;
        }
    };
    std::vector<std::future<std::optional<MeasuredRun>>> running;
    running.reserve(order.targets.size());
    for (const Target& target : order.targets)
        running.push_back(std::async(std::launch::async, runOn, std::cref(target)));
    for (auto& target : running) {
        if (std::optional<MeasuredRun> run = target.get())
            outcome.runs.push_back(std::move(*run));
    }
    if (outcome.runs.empty() && stop.stop_requested())
        throw Cancelled();
    if (outcome.runs.empty())
        throw WorkerUnavailable("None of the targets could be used.");
    outcome.earlierRuns = std::move(shared.before.runs);
    return outcome;
}

std::vector<Row> MeasureOutcome::rows() const {
    std::vector<Row> all(runs.size() * runs.front().cases.size());
    std::vector<Run> evidence = earlierRuns;
    for (const MeasuredRun& measured : runs)
        evidence.push_back(measured.run);
    for (std::size_t target = 0; target < runs.size(); ++target) {
        std::vector<Row> own =
            measuredRows(runs[target].cases, runs[target].device, analysis, evidence);
        for (std::size_t index = 0; index < own.size(); ++index)
            all[index * runs.size() + target] = std::move(own[index]);
    }
    return all;
}

std::size_t MeasureOutcome::writeTrace(const std::filesystem::path& path) const {
    std::vector<DeviceTrace> traces;
    std::size_t caseCount = 0;
    for (const MeasuredRun& run : runs) {
        traces.push_back({runs.size() > 1 ? run.device.id : run.device.name, run.traces});
        caseCount += run.traces.size();
    }
    writeChromeTrace(path, traces);
    return caseCount;
}

} // namespace rafter
