#pragma once

#include "core/quant/quantize.h"
#include "core/workload/workload.h"

// Signal to quantization noise, 20·log10(‖x‖ / ‖x − x̂‖). Each result is empty where there is no
// signal or no noise. All are deterministic and safe to call from any thread.
namespace rafter {

struct NoiseMeter {
    double signal = 0; // sums of squares
    double noise = 0;

    // Pairs whose exact value is not finite are left out.
    void add(std::span<const float> exact, std::span<const float> approximate);
    std::optional<double> decibels() const;
};

// The SQNR of a resolved workload on data from its `data` and `seed`, in a few milliseconds. A gemm
// or conv is compared with the unquantized product on a sample of the output, and a `quantize` with
// its input. Empty for other operations, and for fp32 and fp64.
std::optional<double> sqnrDb(const Workload& workload);

// The same with real weights, [n, k] or some whole rows of them, and seeded activations.
std::optional<double> sqnrDbWithWeights(const Workload& workload, const MatrixView& weights);

// Some whole rows of a real operand: as many from each group of the product, group after group.
struct SampledRows {
    std::vector<float> values;
    std::vector<float> repeats; // how many rows of the whole operand each stands for
    float amax = 0;             // of the whole operand
};

struct LayerSample {
    static constexpr int blockSize = 128;

    std::int64_t groups = 1;
    std::int64_t columns = 0;
    SampledRows activations; // of a convolution, patches
    SampledRows weights;
    // For each row of `weights`, the largest magnitudes of the square blocks that it runs through.
    std::vector<float> weightBlockAmaxes;
};

std::vector<float> exactOutputsOf(const LayerSample& sample); // the same for every recipe

// The SQNR of a resolved gemm or conv, with real weights and real activations.
std::optional<double> sqnrDbOfSample(const Workload& workload, const LayerSample& sample,
                                     std::vector<float> exactOutputs);

// The SQNR of a real tensor after a round trip through a format, such as a recipe's `weight`.
std::optional<double> tensorSqnrDb(const MatrixView& tensor, const OperandFormat& format);

} // namespace rafter
