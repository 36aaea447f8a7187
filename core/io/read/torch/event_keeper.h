#pragma once

#include "core/io/read/torch/trace_events.h"

#include <optional>
#include <unordered_map>

namespace rafter {

// The fields of one event of a trace, or of one entry in its list of devices.
struct RawEvent {
    std::string phase, category, process, thread;
    std::string launchedKernel; // ROCm names it in the launch
    OperatorCall call;
    double start = 0;
    double duration = 0;
    std::int64_t id = 0;
    std::int64_t externalId = 0;
    std::int64_t correlation = 0;
    std::uint32_t grid = 0;
    std::optional<std::int64_t> device, stream;

    void clear(); // keeps its buffers, since millions of events pass through one
};

// Sorts events by their category into TraceEvents, and stores each distinct name once.
class EventKeeper {
public:
    explicit EventKeeper(const std::string& sourceName) : m_sourceName(sourceName) {}

    void addDevice(const RawEvent& entry);
    void addEvent(RawEvent& event);
    TraceEvents finish();

private:
    void addCall(RawEvent& event, std::uint32_t thread);
    void addRuntimeCall(const RawEvent& event);
    void addGpuEvent(const RawEvent& event, bool isKernel, bool hasValidTime);
    template <typename Key>
    std::uint32_t indexOf(std::map<Key, std::uint32_t>& indices, const Key& key, std::size_t bytes);
    void countNameBytes(std::size_t bytes);
    std::uint32_t threadOf(const RawEvent& event);

    const std::string& m_sourceName;
    TraceEvents m_kept;
    std::unordered_map<std::string, CallKind> m_kinds; // by the operator's name
    std::map<OperatorCall, std::uint32_t> m_calls;
    std::map<std::string, std::uint32_t> m_kernelNames;
    std::map<std::string, std::uint32_t> m_threads;
    std::size_t m_nameBytes = 0;
};

} // namespace rafter
