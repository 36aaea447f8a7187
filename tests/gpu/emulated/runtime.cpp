#include "tests/gpu/emulated/emulation.h"
#include "tests/gpu/shim/scheduler.h"

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <utility>

namespace {

using rafter::emulation::faults;
using rafter::shim::Stream;

constexpr std::size_t memoryBytes = std::size_t{2} << 30;
constexpr float tickMilliseconds = 1;

int currentDevice = 0;
std::int64_t ticks = 0;
std::function<void()> pendingHostFunction; // it holds the stream until that is awaited

Stream& streamOf(cudaStream_t stream) {
    return *reinterpret_cast<Stream*>(stream);
}

// As on a GPU, waiting for a stream while it is captured is an error.
cudaError_t waitFor(cudaStream_t stream) {
    return stream && streamOf(stream).capturing ? cudaErrorStreamCaptureUnsupported
                                                : faults.stickyError;
}

} // namespace

struct CUevent_st {
    std::int64_t ticks = -1;
};

struct CUgraph_st {
    std::vector<std::function<void()>> work;
};

// Only its first replay does the work, which keeps timing loops short.
struct CUgraphExec_st {
    std::vector<std::function<void()>> work;
    std::int64_t ticks = 0;
};

int rafter::emulation::currentCapability() {
    return currentDevice == 0 ? 90 : 100;
}

void rafter::emulation::enqueue(cudaStream_t stream, std::function<void()> work, int slowness) {
    shim::enqueue(stream, [slowness, work = std::move(work)] {
        work();
        ticks += slowness;
    });
}

const char* cudaGetErrorString(cudaError_t) {
    return "an emulated error";
}
const char* cudaGetErrorName(cudaError_t) {
    return "cudaErrorEmulated";
}
cudaError_t cudaGetLastError() {
    return faults.stickyError;
}
cudaError_t cudaDeviceSynchronize() {
    return faults.stickyError;
}
cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void* data) {
    pendingHostFunction = [=] { function(data); };
    return faults.stickyError;
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (pendingHostFunction)
        std::exchange(pendingHostFunction, {})();
    return waitFor(stream);
}
cudaError_t cudaEventSynchronize(cudaEvent_t) {
    return faults.stickyError;
}
cudaError_t cudaDeviceGetPCIBusId(char*, int, int) {
    return cudaErrorNotSupported;
}

cudaError_t cudaDriverGetVersion(int* version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = 2;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    currentDevice = device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = {};
    std::strcpy(properties->name, "Emulated GPU");
    properties->major = 9 + device;
    properties->multiProcessorCount = 1;
    properties->totalGlobalMem = memoryBytes;
    properties->l2CacheSize = rafter::emulation::l2Bytes;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
    *value = 0;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* unused, std::size_t* total) {
    *unused = *total = memoryBytes;
    return faults.stickyError;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    rafter::emulation::counts.allocatedBytes += static_cast<std::int64_t>(bytes);
    return posix_memalign(memory, 256, bytes) == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* memory) {
    std::free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream) {
    rafter::emulation::enqueue(stream, [=] { std::memset(target, value, bytes); });
    return faults.stickyError;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
    rafter::emulation::enqueue(stream, [=] { std::memcpy(target, source, bytes); });
    return faults.stickyError;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
    *stream = reinterpret_cast<cudaStream_t>(new Stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete &streamOf(stream);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    ticks += pendingHostFunction ? 0 : faults.hostTicks;
    event->ticks = ++ticks;
    return waitFor(stream);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    *milliseconds = static_cast<float>(end->ticks - start->ticks) * tickMilliseconds;
    return start->ticks < 0 || end->ticks < 0 ? cudaErrorInvalidResourceHandle : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    streamOf(stream) = {.capturing = true};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    streamOf(stream).capturing = false;
    if (faults.refusesCapture)
        return cudaErrorStreamCaptureInvalidated;
    *graph = new CUgraph_st{std::move(streamOf(stream).captured)};
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

// Nodes would be handed to a real driver, if the machine has one.
cudaError_t cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t*, std::size_t* count) {
    *count = 0;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
    *executable = new CUgraphExec_st{graph->work};
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    const std::int64_t start = ticks;
    ticks += executable->ticks;
    for (const std::function<void()>& work : std::exchange(executable->work, {})) {
        work();
        ++ticks;
    }
    executable->ticks = ticks - start;
    return waitFor(stream);
}
