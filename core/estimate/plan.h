#pragma once

#include "core/estimate/correction.h"
#include "core/estimate/physical_model.h"
#include "core/model/device.h"
#include "core/model/stages.h"

// A workload's stages as the kernels that a library would launch for them.
namespace rafter {

struct PlannedStage {
    StageKind kind = StageKind::Other;
    Pass pass = Pass::Inference;
    double flops = 0;
    ProductKernel product;
    double peakShare = 1; // below 1 for a product that cannot use the matrix units
    StreamKernel stream;  // of a product: the library's own changes of layout
    int launches = 1;
};

struct Plan {
    Machine machine;
    std::vector<PlannedStage> stages;
    bool unaligned = false; // its rows are not whole multiples of 16 bytes
    // Features that the kernels do not show: a convolution's taps, stride and input channels, or an
    // observer's bins, bits and channels.
    std::array<double, 3> details{1, 1, 1};
};

// Empty if the device lacks the compute or the DRAM roof.
std::optional<Machine> machineOf(const Device& device, const Workload& workload);

Plan planOf(const Workload& workload, const std::vector<Stage>& stages, const Device& device,
            const Machine& machine, const CostOptions& options = {});

struct StageCost {
    double seconds = 0;
    double fixedSeconds = 0;
    ProductTime product;
};
StageCost costOf(const PlannedStage& stage, const Plan& plan, const Parameters& parameters);
double planSeconds(const Plan& plan, const Parameters& parameters);

// The first product, or without one the first stage.
std::size_t mainStageOf(const Plan& plan);

// The leading features are the sizes: m, n over the whole batch, and k.
constexpr std::size_t sizeFeatureCount = 3;
Features featuresOf(const PlannedStage& stage, const StageCost& cost, const Plan& plan);

// The least that an estimate of the stage may be. For a working set that no cache could keep
// between calls this is the bound; for a small one, the time of its arithmetic.
double floorSeconds(const Stage& stage, double workingSetBytes, const Machine& machine);

} // namespace rafter
