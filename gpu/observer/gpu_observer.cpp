#include "gpu/observer/gpu_observer.h"

#include "core/worker/memory_budget.h"
#include "core/worker/observer_check.h"
#include "gpu/observer/launchers.h"
#include "gpu/runtime/measure.h"

namespace rafter::gpu {

Result measureObserverOnGpu(const Gpu& gpu, const Workload& workload, const MeasureOptions& options,
                            std::vector<TraceEvent>& trace) {
    const ObserverSpec& spec = workload.observer();
    const ChannelLayout layout = layoutOf(spec);
    const std::int64_t bytes = rowBytes(spec.type, layout.elements());
    Buffers buffers(gpu);
    const Slot input = buffers.add(bytes);
    const Slot output = buffers.add(spec.fakeQuantize ? bytes : 0);
    const Slot state = buffers.addShared(observerStateBytes(spec));
    requireMemory(static_cast<double>(input.bytes) + static_cast<double>(output.bytes) +
                      ObserverCheck::bytesPerChannel * static_cast<double>(layout.channels),
                  freeHostBytes(), "main memory");
    buffers.allocate(options.cache, bytes);

    const std::vector<std::byte> values = makeObserverInput(workload);
    const ObserverCheck expected(spec, values.data());
    buffers.upload(input, values);
    buffers.upload(state, firstObserverImage(spec));
    buffers.replicate();

    const DeviceObserver observer = observerAt(spec, buffers.at(state, 0));
    const auto batchIn = [&](int set) {
        return DeviceBatch{buffers.at(input, set), spec.type, layout};
    };
    PreparedCase prepared{.provider = "Rafter"};
    prepared.steps = {
        {"observe", {}, [&](int set) { launchObserve(gpu.queue(), observer, batchIn(set)); }},
        {"qparams", {}, [&](int) { launchQparams(gpu.queue(), observer); }}};
    if (spec.fakeQuantize) {
        const auto run = [&](int set) {
            launchFakeQuantize(gpu.queue(), observer, batchIn(set), buffers.at(output, set));
        };
        prepared.steps.push_back({"fake_quantize", {}, run});
    }
    prepared.poison = [&] {
        buffers.fill(output, 0xff);
        buffers.upload(state, firstObserverImage(spec));
        launchObserve(gpu.queue(), observer, {batchIn(0).data, spec.type, expected.earlierBatch()});
    };
    prepared.verify = [&] {
        auto mismatch = expected.verifyState(observationOfImage(spec, buffers.download(state)));
        if (!mismatch && spec.fakeQuantize)
            mismatch = expected.verifyFakeQuantized(values.data(), buffers.download(output).data());
        return mismatch;
    };
    return measureOnGpu(workload, std::move(prepared), buffers, options, trace);
}

Observation GpuObserver::observe(const Gpu& gpu, const ObserveRequest& request,
                                 std::span<const std::byte> batch) {
    const ObserverSpec& spec = request.observer;
    const std::int64_t stateBytes = observerStateBytes(spec);
    requireMemory(static_cast<double>(std::ssize(batch) + stateBytes),
                  static_cast<double>(gpu.freeBytes()), "the GPU's memory");
    if (request.first || !m_state) {
        m_state = allocateOnDevice(stateBytes);
        m_observer = spec;
        gpu.upload(m_state.get(), firstObserverImage(spec));
    }
    requireSameObserver(m_observer, spec);

    const DeviceObserver observer = observerAt(spec, m_state.get());
    DeviceMemory values;
    if (!batch.empty()) {
        values = allocateOnDevice(batch.size());
        gpu.upload(values.get(), batch);
        launchObserve(gpu.queue(), observer, {values.get(), spec.type, layoutOf(spec)});
    }
    launchQparams(gpu.queue(), observer);
    std::vector<std::byte> image(stateBytes);
    gpu.download(image, m_state.get());
    return observationOfImage(spec, std::move(image));
}

} // namespace rafter::gpu
