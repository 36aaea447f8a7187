#pragma once

#include "core/device/device.h"
#include "core/estimate/fused_kernel.h"

// A workload's stages as the kernels that a library would launch for them.
namespace rafter {

struct StageLaunch {
    StageKind kind = StageKind::Other;
    Pass pass = Pass::Inference;
    double flops = 0;
    ProductKernel product;
    double peakShare = 1; // below 1 for a product that cannot use the matrix units
    StreamKernel stream;  // for a product: the library's own changes of layout
    int count = 1;
};

struct Launches {
    ModelledMachine machine;
    std::vector<StageLaunch> stages;
    bool unaligned = false; // its rows are not whole multiples of 16 bytes
    // Features that the kernels do not show: a convolution's taps, stride and input channels, or an
    // observer's bins, bits and channels.
    std::array<double, 3> details{1, 1, 1};
    FusedLaunch fused; // for attention, experts or an all-reduce, which have one stage
};

// Empty if the device lacks the compute or the DRAM roof, or an all-reduce's link.
std::optional<ModelledMachine> machineOf(const Device& device, const Workload& workload);

Launches launchesOf(const Workload& workload, const std::vector<Stage>& stages,
                    const Device& device, const ModelledMachine& machine,
                    const CostOptions& options = {});

struct StageCost {
    double seconds = 0;
    double fixedSeconds = 0;
    ProductTime product;
};
StageCost costOf(const StageLaunch& stage, const Launches& launches, const Parameters& parameters);
double totalSeconds(const Launches& launches, const Parameters& parameters);

// The first product, or without one the first stage.
std::size_t mainStageOf(const Launches& launches);

// The leading features are the sizes: m, n over the whole batch, and k.
constexpr std::size_t sizeFeatureCount = 3;
Features featuresOf(const StageLaunch& stage, const StageCost& cost, const Launches& launches);

// The lower limit for the stage's estimate. It is the bound if the working set is too large to stay
// in the cache between calls, and only the time of the arithmetic if it is small.
double floorSeconds(const Stage& stage, double workingSetBytes, const ModelledMachine& machine);

} // namespace rafter
