#include "gpu/runtime/nvml.h"

#include "gpu/rules/clocks.h"

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <algorithm>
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

bool Nvml::wasSharedSince(std::chrono::system_clock::time_point start) const {
    // With no room for them, the call only counts the processes that hold a context.
    unsigned processes = 0;
    if (m_device)
        callNvml(m_library, "nvmlDeviceGetComputeRunningProcesses_v3", m_device, &processes,
                 static_cast<void*>(nullptr));
    if (processes < 2)
        return false;

    struct Sample { // nvmlProcessUtilizationSample_t
        unsigned process;
        unsigned long long microseconds;
        unsigned multiprocessors, memory, encoder, decoder;
    };
    constexpr int noSamples = 6;
    std::vector<Sample> samples(1024);
    auto count = static_cast<unsigned>(samples.size());
    // The driver takes a sample only every second or so.
    const auto since = std::chrono::duration_cast<std::chrono::microseconds>(
        (start - std::chrono::seconds(1)).time_since_epoch());
    auto* read = m_library.find<int(void*, Sample*, unsigned*, unsigned long long)>(
        "nvmlDeviceGetProcessUtilization");
    const int status = read ? read(m_device, samples.data(), &count, since.count()) : -1;
    if (status != 0)
        return status != noSamples; // what cannot be seen to be idle counts as busy
    samples.resize(std::min<std::size_t>(count, samples.size()));
    return std::ranges::any_of(samples, [](const Sample& sample) {
        return sample.multiprocessors > 0 && sample.process != static_cast<unsigned>(::getpid());
    });
}

std::optional<std::string> Nvml::driverVersion() const {
    std::array<char, 96> text{};
    if (!callNvml(m_library, "nvmlSystemGetDriverVersion", text.data(),
                  static_cast<unsigned>(text.size())))
        return std::nullopt;
    return text.data();
}

} // namespace rafter::gpu
