#pragma once

#include "gpu/rules/pass_plan.h"

// A plan as a cuDNN graph: one product and a chain of pointwise operations.
namespace rafter::gpu {

// The tensors that have memory. These are their ids in the graph.
enum class TensorRole {
    Left = 1,
    Right,
    Output,
    LeftScales,
    RightScales,
    Bias,
    OutputMultiplier,
    GroupStarts,
    RightTensorScale,
};

struct GraphTensor {
    TensorRole role = TensorRole::Left;
    DataType type = DataType::Fp32;
    std::vector<std::int64_t> extents; // images, channels, then the axes, whatever the layout
    std::vector<std::int64_t> strides;

    auto operator<=>(const GraphTensor&) const = default;
};

enum class GraphProduct { Forward, DataGradient, FilterGradient, Matmul, GroupedMatmul };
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
    // For a matrix product whose operands have a scale for every `blockLength` terms of the sum.
    std::int32_t blockLength = 0;
    GraphTensor firstScales;
    GraphTensor secondScales;
    // For a product with packed weights: the type to which its operands are converted. Only the
    // weights have block scales then, and those are not tiled.
    std::optional<DataType> wideType;
    GraphTensor groupStarts; // for a grouped product: each group's first row

    std::vector<PointwiseStep> chain; // every result but the last is virtual, and has no memory

    auto operator<=>(const GraphSpec&) const = default;
};

// For a plan that uses cuDNN.
GraphSpec describeGraph(const Workload& workload, const PassPlan& plan);

std::vector<TensorRole> rolesIn(const GraphSpec& spec);
// What the tensor of TensorRole::GroupStarts holds. Groups without rows are left out.
std::vector<std::int32_t> groupStartsOf(const PassPlan& plan);

// cuDNN accepts an operand of any size, and then reads out of bounds. Throws std::invalid_argument
// unless each of its extents is 1 or the output's, or the first is the number of groups.
void validateBroadcasts(const GraphSpec& spec);

} // namespace rafter::gpu
