#pragma once

#include "core/worker/harness.h"
#include "gpu/runtime/shared_library.h"

namespace rafter::gpu {

// Clocks and the driver's version, from the library that comes with the driver. Without it, or
// without permission, the answers are empty and everything else goes on.
class Nvml {
public:
    explicit Nvml(int deviceIndex);

    ClockReading readClock() const;
    std::optional<std::string> driverVersion() const;

private:
    SharedLibrary m_library{"libnvidia-ml.so.1"};
    void* m_device = nullptr;
};

} // namespace rafter::gpu
