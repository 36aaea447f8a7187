#pragma once

#include "core/base/progress.h"
#include "core/io/read/source.h"

#include <cstdint>
#include <map>
#include <vector>

// A PyTorch profiler trace is read as a stream, and only these parts of it are kept.
namespace rafter {

// An UnknownProduct has a name like a matrix product's, but Rafter cannot read its arguments.
enum class CallKind : std::uint8_t { Other, Product, UnknownProduct, Attention, Collective };

// The arguments of record_param_comms, the operator that describes a collective.
struct Collective {
    std::string name;
    std::string type;
    std::int64_t elements = 0;
    std::int64_t groupSize = 0;

    auto operator<=>(const Collective&) const = default;
};

// An operator's name and arguments. The profiler has no values for tensors, and before PyTorch 2.1
// none at all.
struct OperatorCall {
    std::string name;
    std::vector<std::vector<std::int64_t>> dims;
    std::vector<std::vector<std::int64_t>> strides;
    std::vector<std::string> types;
    std::vector<std::string> values;
    Collective collective;
    CallKind kind = CallKind::Other;

    auto operator<=>(const OperatorCall&) const = default;
};

// A GPU event shares this number with its launch. Some ROCm traces have no correlation, and use
// the external id for it; that is negated, so that the two never coincide.
constexpr std::int64_t launchIdOf(std::int64_t correlation, std::int64_t externalId) {
    return correlation != 0 ? correlation : externalId > 0 ? -externalId : 0;
}

// The middle of an operator or of a runtime call. Times are in microseconds, as in the trace.
struct HostInstant {
    static constexpr std::int32_t noKernel = -2;
    static constexpr std::int32_t unnamedKernel = -1; // only ROCm names it at the launch

    std::int64_t id = 0; // launchIdOf() a runtime call, or an operator's external id
    double time = 0;
    std::uint32_t thread = 0;
    std::int32_t kernel = noKernel; // that it launches, in TraceEvents::kernelNames
};

// One call of an operator whose kind is not Other.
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
    std::int32_t stream = -1; // -1 if the trace gives none
    std::uint32_t grid = 0;   // a hash of its extents; 0 if the trace gives none
    bool isKernel = false;    // else a copy or a memset
    bool isBroken = false;    // see markBrokenEvents()

    std::int64_t launchId() const { return launchIdOf(correlation, externalId); }
};

// One step of vLLM, whose annotation says how many tokens it ran.
struct ServingStep {
    double start = 0;
    double end = 0;
    std::int64_t tokens = 0;
};

struct TraceEvents {
    std::vector<OperatorCall> calls;
    std::vector<std::string> kernelNames;
    std::vector<ProductEvent> products;
    std::vector<HostInstant> operators;
    std::vector<HostInstant> launches;
    std::vector<GpuEvent> gpuEvents;
    std::map<std::int32_t, std::string> deviceNames;
    std::vector<HostInstant> graphLaunches; // which are among `launches` too
    std::vector<double> captureStarts;      // of CUDA or HIP graphs
    std::vector<double> captureEnds;
    std::vector<ServingStep> servingSteps;
};

TraceEvents readTraceEvents(const Source& source, const Progress& progress);

} // namespace rafter
