#pragma once

#include "core/device/device.h"
#include "core/workload/stages.h"

namespace rafter {

enum class Limit { Compute, Memory, Launch };
template <>
inline const Names enumNames<Limit> = {"compute", "memory", "launch"};

// The least time that physics allows: the sum over stages of max(FLOPs / peak, bytes / bandwidth).
struct Bound {
    double seconds = 0;
    std::vector<double> stageSeconds;
    Limit limit = Limit::Compute; // whichever accounts for more of the time; never Launch
    double peakOpsPerSecond = 0;
    double bytesPerSecond = 0;
};

// Empty if the device lacks the compute roof, the DRAM roof, or one that a stage names.
std::optional<Bound> boundOf(const Workload& workload, const std::vector<Stage>& stages,
                             const Device& device);

} // namespace rafter
