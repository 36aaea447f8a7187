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

// Of a resolved gemm or conv, against the unquantized product on a sample of the output; of a
// `quantize`, against its input. From the workload's `data` and `seed`, in a few milliseconds.
// Empty for other operations, and for fp32 and fp64.
std::optional<double> sqnrDb(const Workload& workload);

// The same with real weights, [n, k] or some whole rows of them, and seeded activations.
std::optional<double> sqnrDbWithWeights(const Workload& workload, const MatrixView& weights);

// Of a real tensor after a round trip through a format, such as a recipe's `weight`.
std::optional<double> tensorSqnrDb(const MatrixView& tensor, const OperandFormat& format);

} // namespace rafter
