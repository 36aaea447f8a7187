#include "core/session/imports.h"
#include "core/device/device_identity.h"

#include <fmt/format.h>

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

} // namespace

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
