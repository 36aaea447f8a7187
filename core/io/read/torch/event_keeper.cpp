#include "core/io/read/torch/event_keeper.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/torch/trace_collectives.h"
#include "core/io/read/torch/trace_operators.h"

#include <cmath>

namespace rafter {
namespace {

double middleOf(const RawEvent& event) {
    return event.start + event.duration / 2;
}

// vLLM names a step "execute_context_1(500)_generation_12(12)", with the tokens in brackets, or
// "execute_512_context_…". 0 for any other name.
std::int64_t tokensOfServingStep(std::string_view name) {
    static constexpr std::int64_t mostTokens = 1 << 30;
    const auto numberIn = [](std::string_view text) {
        return std::min(parseInteger(text).value_or(0), mostTokens);
    };
    if (!name.starts_with("execute_") || !containsText(name, "_generation_"))
        return 0;
    if (const std::int64_t total = numberIn(splitText(name, '_')[1]); total > 0)
        return total;
    std::int64_t tokens = 0;
    for (const std::string_view part : splitText(name, '(')) {
        if (const std::size_t end = part.find(')'); end != part.npos)
            tokens += std::max<std::int64_t>(numberIn(part.substr(0, end)), 0);
    }
    return tokens;
}

} // namespace

void RawEvent::clear() {
    for (std::string* text : {&phase, &category, &process, &thread, &launchedKernel, &call.name,
                              &call.collective.name, &call.collective.type})
        text->clear();
    call.dims.clear();
    call.strides.clear();
    call.types.clear();
    call.values.clear();
    call.collective.elements = call.collective.groupSize = id = externalId = correlation = 0;
    start = duration = 0;
    grid = 0;
    device.reset();
    stream.reset();
}

void EventKeeper::addDevice(const RawEvent& entry) {
    if (m_kept.deviceNames.size() < 1024)
        m_kept.deviceNames[static_cast<std::int32_t>(entry.id)] = entry.call.name;
}

void EventKeeper::addEvent(RawEvent& event) {
    if (event.phase != "X")
        return;
    constexpr double latestMicroseconds = 1e19;
    const bool hasValidTime =
        event.duration >= 0 && std::abs(event.start) + event.duration <= latestMicroseconds;
    const std::string category = lowerCase(event.category);
    if (isOneOf(category, {"kernel", "gpu_memset", "memset", "gpu_memcpy", "memcpy"})) {
        addGpuEvent(event, category == "kernel", hasValidTime);
    } else if (!hasValidTime) {
        return;
    } else if (isOneOf(category, {"cpu_op", "operator"})) {
        const std::uint32_t thread = threadOf(event);
        m_kept.operators.push_back({event.externalId, middleOf(event), thread});
        addCall(event, thread);
    } else if (isOneOf(category, {"cuda_runtime", "cuda_driver", "runtime", "xpu_runtime"})) {
        addRuntimeCall(event);
    } else if (category == "user_annotation") {
        if (event.call.name.starts_with("nccl:"))
            addCall(event, threadOf(event));
        else if (const std::int64_t tokens = tokensOfServingStep(event.call.name); tokens > 0)
            m_kept.servingSteps.push_back({event.start, event.start + event.duration, tokens});
    }
    limit::require(m_kept.operators.size() + m_kept.launches.size() + m_kept.gpuEvents.size() +
                       m_kept.servingSteps.size(),
                   limit::traceEvents, "operators, launches and GPU events", m_sourceName);
}

TraceEvents EventKeeper::finish() {
    m_kept.calls.resize(m_calls.size());
    for (const auto& [call, index] : m_calls)
        m_kept.calls[index] = call;
    m_kept.kernelNames.resize(m_kernelNames.size());
    for (const auto& [name, index] : m_kernelNames)
        m_kept.kernelNames[index] = name;
    return std::move(m_kept);
}

void EventKeeper::addCall(RawEvent& event, std::uint32_t thread) {
    OperatorCall& call = event.call;
    const auto [kind, isNew] = m_kinds.try_emplace(call.name);
    if (isNew) {
        countNameBytes(call.name.size());
        kind->second = kindOfOperator(call.name);
    }
    call.kind = isCollectiveOperator(call) ? CallKind::Collective : kind->second;
    if (call.kind == CallKind::Other)
        return;
    if (call.kind == CallKind::Collective)
        call.values.clear(); // a sequence number among them would make every call distinct
    const std::size_t bytes = 100 * (call.dims.size() + call.strides.size() + call.values.size()) +
                              call.name.size() + call.collective.name.size() +
                              call.collective.type.size();
    m_kept.products.push_back({event.start, event.duration, thread, indexOf(m_calls, call, bytes)});
}

void EventKeeper::addRuntimeCall(const RawEvent& event) {
    const std::string& name = event.call.name;
    HostInstant& launch = m_kept.launches.emplace_back(HostInstant{
        launchIdOf(event.correlation, event.externalId), middleOf(event), threadOf(event)});
    if (containsAny(name, {"LaunchKernel", "LaunchCooperativeKernel"}))
        launch.kernel = event.launchedKernel.empty()
                            ? HostInstant::unnamedKernel
                            : static_cast<std::int32_t>(indexOf(m_kernelNames, event.launchedKernel,
                                                                event.launchedKernel.size()));
    else if (containsText(name, "GraphLaunch"))
        m_kept.graphLaunches.push_back(launch);
    else if (containsText(name, "StreamBeginCapture"))
        m_kept.captureStarts.push_back(launch.time);
    else if (containsText(name, "StreamEndCapture"))
        m_kept.captureEnds.push_back(launch.time);
}

void EventKeeper::addGpuEvent(const RawEvent& event, bool isKernel, bool hasValidTime) {
    const auto numberOr = [](std::optional<std::int64_t> number, const std::string& text,
                             std::int64_t fallback) {
        return static_cast<std::int32_t>(number ? *number : parseInteger(text).value_or(fallback));
    };
    m_kept.gpuEvents.push_back(
        {.start = hasValidTime ? event.start : 0,
         .duration = hasValidTime ? event.duration : 0,
         .correlation = event.correlation,
         .externalId = event.externalId,
         .name = indexOf(m_kernelNames, event.call.name, event.call.name.size()),
         .device = numberOr(event.device, event.process, 0),
         .stream = numberOr(event.stream, event.thread, -1),
         .grid = event.grid,
         .isKernel = isKernel});
}

template <typename Key>
std::uint32_t EventKeeper::indexOf(std::map<Key, std::uint32_t>& indices, const Key& key,
                                   std::size_t bytes) {
    const auto [entry, isNew] =
        indices.try_emplace(key, static_cast<std::uint32_t>(indices.size()));
    if (isNew)
        countNameBytes(bytes);
    return entry->second;
}

void EventKeeper::countNameBytes(std::size_t bytes) {
    constexpr std::size_t entryBytes = 100;
    limit::require(m_nameBytes += bytes + entryBytes, limit::traceNameBytes,
                   "bytes of distinct names and shapes", m_sourceName);
}

std::uint32_t EventKeeper::threadOf(const RawEvent& event) {
    const std::string key = event.process + "/" + event.thread;
    return indexOf(m_threads, key, key.size());
}

} // namespace rafter
