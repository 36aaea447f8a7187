#pragma once

#include "core/protocol/messages.h"

#include <functional>
#include <span>
#include <stdexcept>

namespace rafter {

// A fault after which the process cannot use its device again, such as a sticky CUDA error.
class DeviceLost : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Other programs kept the device so busy that no roof can be trusted.
class DeviceBusy : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// What a worker program supplies. Throwing Unsupported gives an `unsupported` result, and any other
// exception a `failed` one.
class Backend {
public:
    virtual ~Backend() = default;

    virtual Hello hello() = 0;
    virtual std::vector<Roof> measureRoofs() = 0;

    // Fills `trace`, in a pass of its own, if the options ask for it.
    virtual Result measure(const Workload& workload, const MeasureOptions& options,
                           std::vector<TraceEvent>& trace) = 0;

    virtual Observation observe(const ObserveRequest& request,
                                std::span<const std::byte> batch) = 0;
};

// A worker's main(): answers requests on stdin until it ends. `--device N` picks the device.
int serve(int argc, char** argv,
          const std::function<std::unique_ptr<Backend>(int deviceIndex)>& makeBackend);

} // namespace rafter
