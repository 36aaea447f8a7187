#include "app/cli/session_writing.h"
#include "app/cli/common_options.h"
#include "core/session/model_record.h"
#include "core/session/session.h"

#include <algorithm>

namespace rafter {

namespace {

void recordModelIn(Session& session, const ShapeList& shapes, const Arguments& arguments) {
    if (!shapes.layers.empty())
        recordModel(session, arguments.value("--from").value(), shapes);
}

ShapeList asStored(ShapeList shapes, const Arguments& arguments) {
    shapes.workloads = withBaseline(std::move(shapes.workloads), analysisFrom(arguments).baseline);
    return shapes;
}

} // namespace

std::vector<Workload> withBaseline(std::vector<Workload> workloads,
                                   const std::optional<Recipe>& baseline) {
    for (Workload& workload : workloads) {
        if (baseline)
            workload = parseWorkload(toWords(resolved(workload, *baseline)));
    }
    return workloads;
}

Device keepingMeasuredRoofs(const Device& device, const SessionData& session) {
    const bool measured = std::ranges::any_of(
        session.runs, [&](const Run& run) { return run.info.deviceId == device.id; });
    const Device* held = deviceWithId(session.devices, device.id);
    return measured && held ? *held : device;
}

void recordModelInSession(const ShapeList& shapes, const Arguments& arguments) {
    const std::optional<std::string> path = arguments.value("--session");
    if (!path || shapes.layers.empty())
        return;
    Session session = Session::open(*path, Session::Access::Create);
    recordModelIn(session, asStored(shapes, arguments), arguments);
}

void addPredictionsToSession(const ShapeList& shapes, const std::vector<Device>& devices,
                             const Arguments& arguments) {
    const std::optional<std::string> path = arguments.value("--session");
    if (!path)
        return;
    const ShapeList stored = asStored(shapes, arguments);
    Session session = Session::open(*path, Session::Access::Create);
    recordModelIn(session, stored, arguments);
    for (const Device& device : devices)
        session.showDevice(keepingMeasuredRoofs(device, session.data()));
    session.addMissingWorkloads(stored.workloads);
}

} // namespace rafter
