#pragma once

#include "core/runner/worker_client.h"
#include "core/service/context.h"

namespace rafter {

// The workers of one target: one, or a native one and PyTorch's where the providers span both.
// Private to this folder.
class TargetWorkers {
public:
    // Throws if the first worker does not start. If the second does not, only its cases fail.
    TargetWorkers(const Target& target, std::span<const Workload> workloads,
                  const Context& context);

    // The first worker's Hello, with the second's providers and libraries added.
    const Hello& hello() const { return m_hello; }

    RoofsReply measureRoofs(const Device& device);
    MeasureReply measure(const Workload& workload, const MeasureOptions& options,
                         const Device& device, double timeoutSeconds);

private:
    bool isForCompanion(const Workload& workload) const;
    void startCompanion(const Context& context);

    Target m_target;
    std::unique_ptr<WorkerClient> m_leader;
    std::unique_ptr<WorkerClient> m_companion;
    std::string m_whyNoCompanion;
    Hello m_hello;
};

} // namespace rafter
