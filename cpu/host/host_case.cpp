#include "cpu/host/host_case.h"

#include "core/base/units.h"
#include "core/worker/memory_budget.h"
#include "cpu/host/host_timer.h"
#include "cpu/host/machine.h"
#include "cpu/host/parallel.h"

#include <algorithm>
#include <cstring>

namespace rafter::cpu {
namespace {

constexpr std::int64_t bufferAlignment = 256;
constexpr int maxSets = 1 << 20;
constexpr const char* mainMemory = "main memory";

// A model's worth of layers should take seconds, not minutes.
constexpr SamplingPolicy hostPolicy{.sampleSeconds = 5e-4,
                                    .warmUpSeconds = 0.01,
                                    .minSeconds = 0.025,
                                    .deadlineSeconds = 0.07,
                                    .slowDeadlineSeconds = 1.5,
                                    .patienceSeconds = 0.6};

} // namespace

Buffer HostCase::addBuffer(std::int64_t bytes) {
    const Buffer buffer{m_setBytes, bytes};
    m_setBytes += roundUp(bytes, bufferAlignment);
    return buffer;
}

Buffer HostCase::addInput(std::vector<std::byte> contents) {
    const Buffer buffer = addBuffer(std::ssize(contents));
    m_inputs.emplace_back(buffer, std::move(contents));
    return buffer;
}

Buffer HostCase::addInput(std::span<const float> values) {
    const auto bytes = std::as_bytes(values);
    return addInput(std::vector(bytes.begin(), bytes.end()));
}

Buffer HostCase::addOutput(std::int64_t bytes, DataType type) {
    return m_outputs.emplace_back(addBuffer(bytes), type).first;
}

void HostCase::reserveWorkspace(std::int64_t bytes) {
    m_workspaceBytes = std::max(m_workspaceBytes, bytes);
}

void HostCase::addStep(std::string stage, std::string kernel, std::function<void(int)> run) {
    m_prepared.steps.push_back({std::move(stage), std::move(kernel), std::move(run)});
}

void HostCase::addCheck(Check check) {
    m_checks.push_back(std::move(check));
}

void HostCase::allocate(CacheMode cache) {
    const auto setBytes = static_cast<double>(m_setBytes);
    const auto workspaceBytes = static_cast<double>(m_workspaceBytes);
    const Rotation rotation = planRotation(cache, setBytes, hostMachine().lastLevelCacheBytes(),
                                           freeHostBytes() - workspaceBytes, maxSets, mainMemory);
    m_prepared.sets = rotation.sets;
    m_prepared.setBytes = setBytes;
    m_prepared.figures[figure::peakMemoryBytes] = setBytes + workspaceBytes;
    m_prepared.warnings.insert(m_prepared.warnings.end(), rotation.warnings.begin(),
                               rotation.warnings.end());

    m_pages.emplace(rotation.sets * m_setBytes + m_workspaceBytes);
    for (const auto& [buffer, contents] : m_inputs) {
        const std::byte* source = contents.data();
        std::byte* target = at(buffer);
        forEachShare(buffer.bytes, buffer.bytes, bufferAlignment, [&](auto first, auto end) {
            std::copy(source + first, source + end, target + first);
        });
    }
    m_inputs.clear();
    if (rotation.sets == 1)
        return;

    // The copies get real intermediates too, for the stages that are timed alone.
    for (const Step& step : m_prepared.steps)
        step.run(0);
    const std::int64_t copies = rotation.sets - 1;
    forEachShare(copies, copies * m_setBytes, 1, [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t copy = first; copy < end; ++copy)
            std::memcpy(at({}, static_cast<int>(copy) + 1), at({}), m_setBytes);
    });
}

void HostCase::poison() const {
    for (const auto& [buffer, type] : m_outputs)
        std::fill_n(at(buffer), buffer.bytes, poisonByte(type));
    if (m_reset)
        m_reset();
}

std::optional<std::string> HostCase::firstMismatch() const {
    for (const Check& check : m_checks) {
        if (auto mismatch = check())
            return mismatch;
    }
    return std::nullopt;
}

Result HostCase::measure(const Workload& workload, const MeasureOptions& options,
                         std::vector<TraceEvent>& trace) {
    allocate(options.cache);
    m_prepared.poison = [this] { poison(); };
    m_prepared.verify = [this] { return firstMismatch(); };

    HostTimer timer(m_prepared, options.cache);

    Result result = measureCase(workload, m_prepared, timer, options, hostPolicy);
    if (result.status == Status::Ok && options.trace)
        trace = traceStages(workload, m_prepared);
    return result;
}

std::optional<std::string> HostCase::runAndCheck() {
    allocate(CacheMode::Warm);
    poison();
    plainCall(m_prepared.steps)();
    return firstMismatch();
}

void requireHostMemory(double bytes) {
    requireMemory(bytes, freeHostBytes(), mainMemory);
}

} // namespace rafter::cpu
