#include "gpu/runtime/nvml.h"

#include "gpu/rules/clocks.h"

#include <cuda_runtime_api.h>

#include <array>

namespace rafter::gpu {
namespace {

// nvml.h is missing from many toolkits, so the signatures follow from the arguments. 0 is success.
template <typename... Arguments>
bool callNvml(const SharedLibrary& library, const char* name, Arguments... arguments) {
    auto* function = library.find<int(Arguments...)>(name);
    return function && function(arguments...) == 0;
}

} // namespace

Nvml::Nvml(int deviceIndex) {
    // By bus address, because CUDA_VISIBLE_DEVICES renumbers devices for CUDA and not for NVML.
    std::array<char, 32> bus{};
    if (cudaDeviceGetPCIBusId(bus.data(), bus.size(), deviceIndex) != cudaSuccess) {
        cudaGetLastError();
        return;
    }
    if (!callNvml(m_library, "nvmlInit_v2") ||
        !callNvml(m_library, "nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &m_device))
        m_device = nullptr;
}

ClockReading Nvml::readClock() const {
    constexpr int multiprocessorClock = 1;
    unsigned megahertz = 0;
    if (!m_device ||
        !callNvml(m_library, "nvmlDeviceGetClockInfo", m_device, multiprocessorClock, &megahertz))
        return {};
    unsigned long long reasons = 0;
    if (!callNvml(m_library, "nvmlDeviceGetCurrentClocksEventReasons", m_device, &reasons))
        callNvml(m_library, "nvmlDeviceGetCurrentClocksThrottleReasons", m_device, &reasons);
    return {.hertz = megahertz * 1e6, .throttleReason = throttleReason(reasons)};
}

std::optional<std::string> Nvml::driverVersion() const {
    std::array<char, 96> text{};
    if (!callNvml(m_library, "nvmlSystemGetDriverVersion", text.data(),
                  static_cast<unsigned>(text.size())))
        return std::nullopt;
    return text.data();
}

} // namespace rafter::gpu
