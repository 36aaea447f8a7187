#include "core/service/target_workers.h"

#include "core/base/text.h"
#include "core/device/device_identity.h"
#include "core/quant/sqnr.h"
#include "core/runner/torch_target.h"
#include "core/service/workers.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

std::optional<std::string> whyNoSuchProvider(const Workload& workload, const Hello& hello) {
    if (workload.provider.empty() || isAmongProviders(workload.provider, hello.providers))
        return std::nullopt;
    if (hello.providers.empty())
        return hello.worker + " lists no providers: update it, or leave provider= out";
    return fmt::format("{} has no provider '{}', only {}", hello.worker,
                       elided(workload.provider, 40), joinText(hello.providers, ", "));
}

bool isTimedByPyTorch(const Roof& roof) {
    return roof.method.starts_with("PyTorch");
}

} // namespace

TargetWorkers::TargetWorkers(const Target& target, std::span<const Workload> workloads,
                             const Context& context)
    : m_target(leadingTarget(target, workloads)), m_leader(startWorker(m_target, context)),
      m_hello(m_leader->hello()) {
    if (std::ranges::any_of(workloads, [&](const Workload& each) { return isForCompanion(each); }))
        startCompanion(context);
}

bool TargetWorkers::isForCompanion(const Workload& workload) const {
    const Hello& leader = m_leader->hello();
    if (isAmongProviders(workload.provider, leader.providers))
        return false;
    return leader.worker == torchProgram ? isNativeProvider(workload.provider)
                                         : needsTorch(workload, m_target);
}

void TargetWorkers::startCompanion(const Context& context) {
    try {
        auto companion = startWorker(companionTarget(m_target, m_hello), context);
        const Hello& other = companion->hello();
        // A scheduler may give each worker a node of its own.
        if (other.host != m_hello.host || !isSameModel(other.devices.at(other.deviceIndex),
                                                       m_hello.devices.at(m_hello.deviceIndex)))
            throw WorkerUnavailable(fmt::format(
                "{} started on another device than {}. Measure their providers in separate runs.",
                other.worker, m_hello.worker));
        m_hello.conditions.insert(other.conditions.begin(), other.conditions.end());
        std::ranges::copy(other.providers, std::back_inserter(m_hello.providers));
        m_companion = std::move(companion);
    } catch (const WorkerUnavailable& error) {
        m_whyNoCompanion = error.what();
    }
}

// Library calls reach less than the native workers' own loops, so they never replace those roofs.
RoofsReply TargetWorkers::measureRoofs(const Device& device) {
    RoofsReply reply = m_leader->measureRoofs();
    const Roof* earlier = findRoof(device, "dram", RoofOrigin::Measured);
    if (earlier && !isTimedByPyTorch(*earlier) &&
        std::ranges::any_of(reply.roofs, isTimedByPyTorch))
        return {.problem = "PyTorch's roofs would replace a native worker's, which are higher"};
    return reply;
}

MeasureReply TargetWorkers::measure(const Workload& workload, const MeasureOptions& options,
                                    const Device& device, double timeoutSeconds) {
    WorkerClient* worker = (isForCompanion(workload) ? m_companion : m_leader).get();
    // Nobody asked for PyTorch, so a model's other layers are a success without it.
    if (!worker && workload.provider.empty())
        return {{.workload = workload,
                 .status = Status::Unsupported,
                 .message = "only the PyTorch worker measures attention. " + m_whyNoCompanion}};
    if (!worker)
        return {{.workload = workload, .status = Status::Failed, .message = m_whyNoCompanion}};
    std::optional<std::string> reason = whyNoSuchProvider(workload, m_hello);
    // PyTorch emulates some arithmetic that the hardware lacks, and its users run that.
    if (!reason && worker->hello().worker != torchProgram)
        reason = whyUnsupported(workload, device);
    MeasureReply reply = reason ? MeasureReply{{workload, Status::Unsupported, std::move(*reason)}}
                                : worker->measure(workload, options, timeoutSeconds);
    // Accuracy follows from the recipe alone, so it is known even where the kernel cannot run.
    if (reply.result.status == Status::Unsupported && !reply.result.sqnrDb)
        reply.result.sqnrDb = sqnrDb(workload);
    return reply;
}

} // namespace rafter
