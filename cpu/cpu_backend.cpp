#include "cpu/cpu_backend.h"

#include "core/base/error.h"
#include "cpu/cast/cast_steps.h"
#include "cpu/cast/kernels.h"
#include "cpu/host/machine.h"
#include "cpu/observer/measure_observer.h"
#include "cpu/product/library.h"
#include "cpu/product/seeded_case.h"
#include "cpu/roofs/roofs.h"

namespace rafter::cpu {
namespace {

class CpuBackend : public Backend {
public:
    CpuBackend() : m_device(hostMachine().device) {
        m_device.precisions = library::precisions();
        m_device.precisions.insert(m_device.precisions.begin(), Precision::Fp64);
    }

    Hello hello() override {
        const HostMachine& machine = hostMachine();
        return {.worker = "rafter-cpu",
                .devices = {m_device},
                .conditions = {{"threads", std::to_string(machine.threads)},
                               {"pinned", machine.pinned ? "yes" : "no"},
                               {"oneDNN", library::version()},
                               {"Highway", simd::libraryVersion()}},
                .providers = {"oneDNN", "Rafter"}};
    }

    std::vector<Roof> measureRoofs() override { return measureHostRoofs(m_device.precisions); }

    Result measure(const Workload& workload, const MeasureOptions& options,
                   std::vector<TraceEvent>& trace) override {
        if (workload.op() == Operation::Observer)
            return measureObserverOnCpu(workload, options, trace);
        if (workload.op() == Operation::Quantize)
            return measureQuantize(workload, options, trace);
        HostCase host;
        addSeededProducts(host, workload, m_device);
        return host.measure(workload, options, trace);
    }

    Observation observe(const ObserveRequest& request, std::span<const std::byte> batch) override {
        return observeOnCpu(m_observer, request, batch);
    }

private:
    Device m_device;
    std::optional<CpuObserver> m_observer;
};

} // namespace

std::unique_ptr<Backend> makeCpuBackend(int deviceIndex) {
    if (deviceIndex != 0)
        throw InputError("There is one CPU device, number 0.");
    return std::make_unique<CpuBackend>();
}

} // namespace rafter::cpu
