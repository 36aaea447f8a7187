#include "core/runner/measure.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/catalogue.h"
#include "core/device/device_identity.h"
#include "core/quant/sqnr.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

template <typename Handler, typename... Arguments>
void notify(const Handler& handler, Arguments&&... arguments) {
    if (handler)
        handler(std::forward<Arguments>(arguments)...);
}

Device deviceOf(const Hello& hello, const MeasureJob& job) {
    Device reported = hello.devices.at(hello.deviceIndex);
    Catalogue catalogue = Catalogue::withUserDevices();
    if (reported.isCpu() && !job.target.via.empty() && !hello.host.empty()) {
        reported.id = remoteCpuId(hello.host);
    } else if (const Device* remembered = catalogue.find(reported.id);
               remembered && reported.isCpu()) {
        // `cpu` always means this machine, even if the home folder came from another.
        if (!isSameModel(*remembered, reported))
            catalogue.add(reported);
    }
    return identifyDevice(reported, catalogue, job.knownDevices);
}

// Tags depend on which targets run together, so a target keeps the id that it has in the session.
// One that must be told apart from others never takes an id that holds another's times.
std::string idInSession(const Device& device, const MeasureJob& job) {
    const std::string& tag = job.target.tag;
    const std::string source = sourceOf(job.target);
    const auto isFree = [&](const std::string& id) {
        return tag.empty() || std::ranges::none_of(job.knownRuns, [&](const RunInfo& run) {
                   return run.kind == RunKind::Measured && run.deviceId == id &&
                          run.source != source;
               });
    };
    for (auto run = job.knownRuns.rbegin(); run != job.knownRuns.rend(); ++run) {
        if (run->source == source && (run->deviceId + '@').starts_with(device.id + '@') &&
            isFree(run->deviceId))
            return run->deviceId;
    }
    if (tag.empty() || (device.id == remoteCpuId(tag) && isFree(device.id)))
        return device.id;
    std::string id = device.id + "@" + tag;
    for (int number = 2; !isFree(id); ++number)
        id = fmt::format("{}@{}#{}", device.id, tag, number);
    return id;
}

void measureAndRememberRoofs(WorkerClient& worker, Device& device, const NoteHandler& onNote) {
    notify(onNote, "Measuring the roofs of " + device.name + ".");
    setMeasuredRoofs(device, worker.measureRoofs());
    try {
        if (findRoof(device, "dram"))
            rememberRoofs(device);
    } catch (const InputError& error) {
        notify(onNote, std::string("The roofs will not be remembered. ") + error.what());
    }
}

MeasureReply measureCaseOn(WorkerClient& worker, const Device& device, const Workload& workload,
                           const MeasureJob& job) {
    std::optional<std::string> reason = whyUnsupported(workload, device);
    if (!reason)
        return worker.measure(workload, job.options, job.caseTimeoutSeconds);
    // Accuracy follows from the recipe alone, so it is known even where the kernel cannot run.
    return {{.workload = workload,
             .status = Status::Unsupported,
             .message = std::move(*reason),
             .sqnrDb = sqnrDb(workload)}};
}

} // namespace

void joinSession(MeasureJob& job, const SessionData& session) {
    job.knownDevices = session.devices;
    for (const Run& run : session.runs)
        job.knownRuns.push_back(run.info);
}

void measureWorkloads(const MeasureJob& job, const MeasureEvents& events,
                      const std::stop_token& stop) {
    WorkerClient worker(job.target, stop, events.onNote);
    Device device = deviceOf(worker.hello(), job);
    const std::string id = idInSession(device, job);
    // The remembered roofs are those of whichever target with this model was measured last.
    if (const Device* own = deviceWithId(job.knownDevices, id);
        own && (id != device.id || !job.target.tag.empty()) && isSameModel(*own, device))
        adoptMeasuredRoofs(device, *own);
    if (job.roofs == RoofPolicy::Always || !findRoof(device, "dram"))
        measureAndRememberRoofs(worker, device, events.onNote);
    device.id = id;

    const RunInfo run{.startedAt = timestampNow(),
                      .deviceId = device.id,
                      .source = sourceOf(job.target),
                      .conditions = conditionsOf(worker.hello(), job.options)};
    const Recipe& baseline = job.baseline ? *job.baseline : baselineRecipe(device);
    std::vector<Workload> cases;
    cases.reserve(job.workloads.size());
    for (const Workload& given : job.workloads) {
        Workload workload = resolved(given, baseline);
        if (!job.skip || !job.skip(run, workload))
            cases.push_back(std::move(workload));
    }
    notify(events.onStarted, device, run);

    for (std::size_t index = 0; index < cases.size(); ++index) {
        if (stop.stop_requested())
            throw Cancelled();
        notify(events.onCase, index, cases.size(), cases[index]);
        MeasureReply reply = measureCaseOn(worker, device, cases[index], job);
        notify(events.onResult, std::make_shared<const Result>(std::move(reply.result)));
        if (!reply.trace.empty())
            notify(events.onTrace, reply.trace);
    }
}

Device deviceAt(MeasureJob job, const std::stop_token& stop, const NoteHandler& onNote) {
    Device found;
    job.workloads.clear();
    measureWorkloads(job,
                     {.onNote = onNote,
                      .onStarted = [&](const Device& device, const RunInfo&) { found = device; }},
                     stop);
    return found;
}

std::string testTarget(const Target& target, const std::stop_token& stop,
                       const NoteHandler& onNote) {
    const WorkerClient worker(target, stop, onNote);
    const Hello& hello = worker.hello();
    const Device& device = hello.devices.at(hello.deviceIndex);
    std::vector<std::string> conditions;
    for (const auto& [key, value] : hello.conditions)
        conditions.push_back(fmt::format("{} {}", key, value));
    return fmt::format("{} {} on {} has {} with {} ({}).", hello.worker, hello.version, hello.host,
                       device.name, formatBytes(device.memoryBytes), joinText(conditions, ", "));
}

} // namespace rafter
