#include "core/service/workers.h"

#include "core/device/device_identity.h"
#include "core/runner/install.h"
#include "core/runner/worker_client.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// Tags depend on which targets run together, so a target keeps the id that it has in the session.
// One that must be told apart from others never takes an id that holds another's times.
std::string idInSession(const Device& device, const Target& target, const std::vector<Run>& runs) {
    const std::string& tag = target.tag;
    const std::string source = sourceOf(target);
    const auto isFree = [&](const std::string& id) {
        return tag.empty() || std::ranges::none_of(runs, [&](const Run& run) {
                   return run.info.kind == RunKind::Measured && run.info.deviceId == id &&
                          !isSameSource(run.info.source, source);
               });
    };
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
        if (isSameSource(run->info.source, source) &&
            (run->info.deviceId + '@').starts_with(device.id + '@') && isFree(run->info.deviceId))
            return run->info.deviceId;
    }
    if (tag.empty() || (device.id == remoteCpuId(tag) && isFree(device.id)))
        return device.id;
    std::string id = device.id + "@" + tag;
    for (int number = 2; !isFree(id); ++number)
        id = fmt::format("{}@{}#{}", device.id, tag, number);
    return id;
}

} // namespace

std::unique_ptr<WorkerClient> startWorker(const Target& target, const Context& context) {
    Environment& environment = context.environment;
    for (bool copied = false;;) {
        const int copiesBefore = environment.workerCopies;
        try {
            return std::make_unique<WorkerClient>(target, context.stop, context.onNote);
        } catch (const WorkerMissing& error) {
            if (copied || !context.mayCopyWorker || !canInstallWorker(target))
                throw;
            const std::scoped_lock lock(environment.workerCopying);
            if (environment.workerCopies != copiesBefore)
                continue;
            if (!context.mayCopyWorker(error.what()))
                throw;
            installWorker(target, context.stop, context.onNote);
            ++environment.workerCopies;
            copied = true;
        }
    }
}

Hello greetWorker(const Target& target, const Context& context) {
    return startWorker(target, context)->hello();
}

IdentifiedDevice identifyTarget(const Target& target, const Hello& hello,
                                const SessionData& session, const Environment& environment) {
    Device reported = hello.devices.at(hello.deviceIndex);
    Catalogue catalogue = environment.catalogue();
    if (reported.isCpu() && !target.via.empty() && !hello.host.empty()) {
        reported.id = remoteCpuId(hello.host);
    } else if (const Device* remembered = catalogue.find(reported.id);
               remembered && reported.isCpu()) {
        // `cpu` always means this machine, even if the home folder came from another.
        if (!isSameModel(*remembered, reported))
            catalogue.add(reported);
    }
    Device device = identifyDevice(reported, catalogue, session.devices);
    std::string id = idInSession(device, target, session.runs);
    // The remembered roofs are those of whichever target with this model was measured last.
    if (const Device* own = deviceWithId(session.devices, id);
        own && (id != device.id || !target.tag.empty()) && isSameModel(*own, device))
        adoptMeasuredRoofs(device, *own);
    return {std::move(device), std::move(id)};
}

} // namespace rafter
