#include "cpu/observer/measure_observer.h"

#include "core/worker/observer_check.h"
#include "cpu/host/host_case.h"
#include "cpu/observer/partition.h"

namespace rafter::cpu {

Result measureObserverOnCpu(const Workload& workload, const MeasureOptions& options,
                            std::vector<TraceEvent>& trace) {
    const ObserverSpec& spec = workload.observer();
    const ChannelLayout layout = layoutOf(spec);
    const std::int64_t bytes = rowBytes(spec.type, layout.elements());
    // The input is held twice until it has been copied to its place.
    requireHostMemory((spec.fakeQuantize ? 3.0 : 2.0) * static_cast<double>(bytes) +
                      ObserverCheck::bytesPerChannel * static_cast<double>(layout.channels));
    std::vector<std::byte> values = makeObserverInput(workload);
    const ObserverCheck check(spec, values.data());

    HostCase host;
    CpuObserver observer(spec);
    const Buffer input = host.addInput(std::move(values));
    const bool columns = Partition(layout, bitsOf(spec.type) / 8, 1).usesColumns();
    const std::string scan = columns ? "minmax_columns" : "minmax_runs";
    const bool histogram = spec.kind == ObserverKind::Histogram;
    host.prepared().provider = "Rafter";
    host.setReset([&] {
        observer = CpuObserver(spec);
        observer.observe(host.at(input), spec.type, check.earlierBatch());
    });
    host.addStep("observe", histogram ? scan + " + count_bins" : scan,
                 [&](int set) { observer.observe(host.at(input, set), spec.type, layout); });
    host.addStep("qparams", histogram ? "search_range" : "choose_params",
                 [&](int) { observer.computeParams(); });
    host.addCheck([&] { return check.verifyState(observer.observation()); });
    if (spec.fakeQuantize) {
        const Buffer output = host.addOutput(bytes, spec.type);
        host.addStep("fake_quantize", "fake_quantize", [&, output](int set) {
            observer.fakeQuantize(host.at(input, set), host.at(output, set), spec.type, layout);
        });
        host.addCheck(
            [&, output] { return check.verifyFakeQuantized(host.at(input), host.at(output)); });
    }
    return host.measure(workload, options, trace);
}

Observation observeOnCpu(std::optional<CpuObserver>& running, const ObserveRequest& request,
                         std::span<const std::byte> batch) {
    if (request.first || !running)
        running.emplace(request.observer);
    requireSameObserver(running->spec(), request.observer);
    running->observe(batch.data(), request.observer.type, layoutOf(request.observer));
    running->computeParams();
    return running->observation();
}

} // namespace rafter::cpu
