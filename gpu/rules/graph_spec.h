#pragma once

#include "gpu/rules/pass_plan.h"

// A plan as a cuDNN graph: one product and a chain of pointwise operations.
namespace rafter::gpu {

// The tensors that have memory. These are their ids in the graph.
enum class TensorRole { Left = 1, Right, Output, LeftScales, RightScales, Bias, OutputMultiplier };

struct GraphTensor {
    TensorRole role = TensorRole::Left;
    DataType type = DataType::Fp32;
    std::vector<std::int64_t> extents; // images, channels, then the axes, whatever the layout
    std::vector<std::int64_t> strides;

    auto operator<=>(const GraphTensor&) const = default;
};

enum class GraphProduct { Forward, DataGradient, FilterGradient, Matmul };
enum class PointwiseKind { Multiply, Add, Relu };

struct PointwiseStep {
    PointwiseKind kind = PointwiseKind::Relu;
    GraphTensor operand; // none for ReLU

    auto operator<=>(const PointwiseStep&) const = default;
};

struct GraphSpec {
    GraphProduct product = GraphProduct::Forward;
    Precision arithmetic = Precision::Fp32;
    bool fastAccumulation = false;
    // As cuDNN has them: x and w, dy and w, dy and x, or A and B.
    GraphTensor first;
    GraphTensor second;
    GraphTensor output;
    std::vector<std::int64_t> strides;
    std::vector<std::int64_t> dilations;
    std::vector<std::int64_t> padsBefore;
    std::vector<std::int64_t> padsAfter;
    std::vector<PointwiseStep> chain; // every result but the last is virtual, and has no memory

    auto operator<=>(const GraphSpec&) const = default;
};

// For a plan with Method::Graph.
GraphSpec describeGraph(const Workload& workload, const PassPlan& plan);

// cuDNN accepts an operand of any size, and then reads out of bounds. Throws std::invalid_argument
// unless each of its extents is 1 or the output's.
void validateBroadcasts(const GraphSpec& spec);

} // namespace rafter::gpu
