#pragma once

#include "core/workload/recipe.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rafter {

enum class Operation { Gemm, Conv, Observer, Quantize, Kernel };
enum class Split { Even, Random, Explicit };
enum class GroupRows { Stacked, Padded };
enum class Layout { Nhwc, Nchw };
enum class Lowering { Conv, Gemm };
enum class Activation { None, Relu };
enum class Fusion { Fused, Unfused };
enum class QuantizeMode { Dynamic, Static, None };
enum class Pass { Inference, Dgrad, Wgrad, Training };
enum class Distribution { Normal, Uniform, Outliers };
enum class ObserverKind { MinMax, MovingAverage, PerChannel, MovingAveragePerChannel, Histogram };
enum class Scheme { Affine, Symmetric };
enum class QuantizedType { Quint8, Qint8 };

const Names& namesOf(Operation);
const Names& namesOf(GroupRows);
const Names& namesOf(Layout);
const Names& namesOf(Lowering);
const Names& namesOf(Activation);
const Names& namesOf(Fusion);
const Names& namesOf(QuantizeMode);
const Names& namesOf(Pass);
const Names& namesOf(Distribution);
const Names& namesOf(ObserverKind);
const Names& namesOf(Scheme);
const Names& namesOf(QuantizedType);

// Y[m,n] = X[m,k]·W[n,k]ᵀ. `quantize` uses m and k alone.
struct GemmShape {
    std::int64_t batch = 1; // independent products, each with its own weights
    std::int64_t m = 0;
    std::int64_t n = 0;
    std::int64_t k = 0;
    std::int64_t groups = 1; // each has its own weights; they share the m rows
    Split split = Split::Even;
    std::vector<std::int64_t> explicitRows;
    GroupRows rows = GroupRows::Stacked;

    bool operator==(const GemmShape&) const = default;
};

struct ConvAxis {
    std::int64_t size = 1;
    std::int64_t kernel = 1;
    std::int64_t stride = 1;
    std::int64_t padBefore = 0;
    std::int64_t padAfter = 0;
    std::int64_t dilation = 1;
    std::int64_t outputPad = 0; // transposed convolutions only

    bool operator==(const ConvAxis&) const = default;
};

struct ConvShape {
    std::int64_t batch = 1;
    std::int64_t inChannels = 0;
    std::int64_t outChannels = 0;
    std::int64_t groups = 1;
    std::vector<ConvAxis> axes; // one to three, outermost first
    bool transposed = false;
    Layout layout = Layout::Nhwc;
    Lowering lowering = Lowering::Conv;

    bool operator==(const ConvShape&) const = default;
};

struct ObserverSpec {
    ObserverKind kind = ObserverKind::MinMax;
    std::vector<std::int64_t> shape;
    DataType type = DataType::Fp32;
    Scheme scheme = Scheme::Affine;
    QuantizedType quantizedType = QuantizedType::Quint8;
    bool reduceRange = false;
    std::int64_t axis = 0; // never negative once parsed
    std::int64_t bins = 2048;
    double momentum = 0.01;
    bool fakeQuantize = false;

    bool isPerChannel() const {
        return kind == ObserverKind::PerChannel || kind == ObserverKind::MovingAveragePerChannel;
    }
    bool operator==(const ObserverSpec&) const = default;
};

struct KernelCost {
    double flops = 0;
    double bytes = 0;

    bool operator==(const KernelCost&) const = default;
};

// One case. Of the four shapes, only that of `op` is used.
struct Workload {
    Operation op = Operation::Gemm;
    GemmShape gemm;
    ConvShape conv;
    ObserverSpec observer;
    KernelCost kernel;

    // Empty means the device's baseline, until resolved() fills it in. Observers have no recipe.
    const Recipe* recipe = nullptr;
    std::optional<DataType> in;
    std::optional<DataType> out;

    bool fastAccumulation = false;
    bool bias = false;
    Activation activation = Activation::None;
    Fusion fusion = Fusion::Fused;
    QuantizeMode quantize = QuantizeMode::Dynamic;
    Pass pass = Pass::Inference;

    std::string name;
    std::int64_t count = 1;
    Distribution data = Distribution::Normal;
    std::int64_t seed = 0;

    bool isProduct() const { return op == Operation::Gemm || op == Operation::Conv; }
    bool operator==(const Workload&) const = default;
};

// Throws InputError if the workload describes nothing that could exist, or overflows.
void validate(const Workload& workload);

// A sweep such as recipe=bf16,int8 out=int8 quantize=static means these words for int8 alone.
void dropWordsWithoutEffect(Workload& workload);

// Fills in recipe, `in` and `out`. The model, the workers and results use resolved workloads only.
Workload resolved(Workload workload, const Recipe& baseline);

// The same shape in the baseline recipe, fused and not lowered: what a speed-up is measured
// against.
Workload baselineOf(const Workload& workload, const Recipe& baseline);

// Of a resolved workload. A convolution has one scale where a GEMM has one per row; a weight-only
// recipe keeps activations in `in`.
OperandFormat activationFormat(const Workload& workload);
Precision arithmeticOf(const Workload& workload);

} // namespace rafter
