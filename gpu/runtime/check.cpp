#include "gpu/runtime/check.h"

#include "core/worker/backend.h"

#include <fmt/format.h>

namespace rafter::gpu {
namespace {

bool isSticky(cudaError_t status) {
    switch (status) {
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorContextIsDestroyed:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorUnknown:
        return true;
    default:
        return false;
    }
}

} // namespace

void check(cudaError_t status, std::string_view call) {
    if (status == cudaSuccess)
        return;
    cudaGetLastError(); // or the next kernel launch would report this error as its own
    const std::string message =
        fmt::format("{}: {} ({})", call, cudaGetErrorString(status), cudaGetErrorName(status));
    if (isSticky(status))
        throw DeviceLost(message);
    throw std::runtime_error(message);
}

void checkLaunch() {
    check(cudaGetLastError(), "launching a kernel");
}

DeviceMemory allocateOnDevice(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "cudaMalloc");
    return DeviceMemory(memory);
}

Event makeEvent() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "cudaEventCreate");
    return Event(event);
}

} // namespace rafter::gpu
