#include "core/session/imports.h"
#include "core/base/text.h"
#include "core/device/device_identity.h"
#include "core/session/session.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// The session's own record stays, with any roofs that the import measured.
Device deviceForSession(const Device& imported, const std::vector<Device>& held) {
    Device device = imported;
    for (int suffix = 2;; ++suffix) {
        const Device* holder = deviceWithId(held, device.id);
        if (!holder)
            return device;
        if (isSameModel(*holder, imported)) {
            device = *holder;
            adoptMeasuredRoofs(device, imported);
            return device;
        }
        device.id = fmt::format("{}-{}", imported.id, suffix);
    }
}

void noteOtherRoofs(const Device& kept, const Device& given, std::vector<std::string>& notes) {
    const auto differs = [&](const Roof& roof) {
        const Roof* own = findRoof(kept, roof.name);
        return !own || own->perSecond != findRoof(given, roof.name)->perSecond;
    };
    if (const auto roof = std::ranges::find_if(given.roofs, differs); roof != given.roofs.end())
        addOnce(notes,
                fmt::format("The session keeps its own record of {0}, whose {1} roof differs from "
                            "this one's, so its numbers for {0} differ too. {2}",
                            elided(kept.id, 60), elided(roof->name, 20),
                            roof->origin == RoofOrigin::Measured
                                ? "To update it, run `rafter roofs` with this session."
                                : "To see both, give the new description another id."));
}

} // namespace

Device deviceToKeep(const SessionData& session, const Device& given,
                    std::vector<std::string>& notes) {
    const Device* held = deviceWithId(session.devices, given.id);
    if (!held || std::ranges::none_of(
                     session.runs, [&](const Run& run) { return run.info.deviceId == given.id; }))
        return given;
    noteOtherRoofs(*held, given, notes);
    return *held;
}

std::vector<std::string> notesOnImport(const SessionData& session,
                                       const Measurements& measurements) {
    const auto isSameTime = [](const auto& one, const auto& other) {
        return one->workload == other->workload && one->timing == other->timing;
    };
    std::vector<std::string> notes;
    for (const Run& run : measurements.runs) {
        const auto held = std::ranges::find_if(session.runs, [&](const Run& other) {
            return std::ranges::equal(run.results, other.results, isSameTime);
        });
        if (held != session.runs.end())
            notes.push_back(fmt::format("Run {} has the same times already. They are added again.",
                                        held->info.id));
    }
    for (const Device& imported : measurements.devices)
        noteOtherRoofs(deviceForSession(imported, session.devices), imported, notes);
    return notes;
}

std::vector<std::int64_t> addToSession(Session& session, const Measurements& measurements) {
    std::map<std::string, std::string> idsInSession;
    for (const Device& imported : measurements.devices) {
        const Device device = deviceForSession(imported, session.data().devices);
        idsInSession[imported.id] = device.id;
        session.showDevice(device);
    }
    session.addMissingWorkloads(measurements.workloads);
    std::vector<std::int64_t> runIds;
    for (Run run : measurements.runs) {
        run.info.deviceId = idsInSession[run.info.deviceId];
        runIds.push_back(session.addRun(std::move(run)));
    }
    return runIds;
}

} // namespace rafter
