#pragma once

#include "core/base/progress.h"
#include "core/io/read/source.h"

#include <cstdint>
#include <map>
#include <vector>

// The little that must be kept of a PyTorch profiler trace, which is read as a stream.
namespace rafter {

// An operator's name and arguments. The profiler has no values for tensors, and before PyTorch 2.1
// none at all.
struct OperatorCall {
    std::string name;
    std::vector<std::vector<std::int64_t>> dims;
    std::vector<std::vector<std::int64_t>> strides;
    std::vector<std::string> types;
    std::vector<std::string> values;

    auto operator<=>(const OperatorCall&) const = default;
};

// Times are in microseconds, as the trace has them.
struct HostInstant {
    std::int64_t id = 0; // a launch's correlation, or an operator's external id
    double time = 0;
    std::uint32_t thread = 0;
};

struct ProductEvent {
    double start = 0;
    double duration = 0;
    std::uint32_t thread = 0;
    std::uint32_t call = 0; // in TraceEvents::calls
};

struct GpuEvent {
    double start = 0;
    double duration = 0;
    std::int64_t correlation = 0;
    std::int64_t externalId = 0;
    std::uint32_t name = 0; // in TraceEvents::kernelNames
    std::int32_t device = 0;
    bool isKernel = false; // else a copy or a memset
};

struct TraceEvents {
    std::vector<OperatorCall> calls;
    std::vector<std::string> kernelNames;
    std::vector<ProductEvent> products;
    std::vector<HostInstant> operators;
    std::vector<HostInstant> launches;
    std::vector<GpuEvent> gpuEvents;
    std::map<std::int32_t, std::string> deviceNames;
    bool usesGraphs = false;
};

TraceEvents readTraceEvents(const Source& source, const Progress& progress);

} // namespace rafter
