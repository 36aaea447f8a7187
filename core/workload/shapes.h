#pragma once

#include "core/workload/data_type.h"

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace rafter {

class OperationRules;

enum class Split { Even, Random, Explicit, Routed };
enum class GroupRows { Stacked, Padded };
enum class Layout { Nhwc, Nchw };
enum class Lowering { Conv, Gemm };
enum class ObserverKind { MinMax, MovingAverage, PerChannel, MovingAveragePerChannel, Histogram };
enum class Scheme { Affine, Symmetric };
enum class QuantizedType { Quint8, Qint8 };
enum class Routing { Random, Even };

template <>
inline const Names enumNames<GroupRows> = {"stacked", "padded"};
template <>
inline const Names enumNames<Layout> = {"nhwc", "nchw"};
template <>
inline const Names enumNames<Lowering> = {"conv", "gemm"};
template <>
inline const Names enumNames<ObserverKind> = {"minmax", "moving-average", "per-channel",
                                              "moving-average-per-channel", "histogram"};
template <>
inline const Names enumNames<Scheme> = {"affine", "symmetric"};
template <>
inline const Names enumNames<QuantizedType> = {"quint8", "qint8"};
template <>
inline const Names enumNames<Routing> = {"random", "even"};

// Y[m,n] = X[m,k]·W[n,k]ᵀ.
struct GemmShape {
    std::int64_t batch = 1; // independent products, each with its own weights
    std::int64_t m = 0;
    std::int64_t n = 0;
    std::int64_t k = 0;
    std::int64_t groups = 1; // each has its own weights; they share the m rows
    Split split = Split::Even;
    std::vector<std::int64_t> explicitRows;
    GroupRows rows = GroupRows::Stacked;
    // For a routed split: the number of groups that each token visits.
    std::int64_t groupsPerToken = 0;
    bool addend = false; // an m×n matrix is added to the product, as in a GEMM with beta = 1

    static const OperationRules& rules();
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

    static const OperationRules& rules();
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
    static const OperationRules& rules();
    bool operator==(const ObserverSpec&) const = default;
};

// The activations that `quantize` casts.
struct CastShape {
    std::int64_t m = 0;
    std::int64_t k = 0;

    static const OperationRules& rules();
    bool operator==(const CastShape&) const = default;
};

struct KernelCost {
    double flops = 0;
    double bytes = 0;
    bool flopsAreKnown = true; // a profile may count only the traffic; `flops` is then 0

    static const OperationRules& rules();
    bool operator==(const KernelCost&) const = default;
};

// One layer's fused attention on one device, without its projections.
struct AttentionShape {
    std::int64_t heads = 0;
    std::int64_t headSize = 0;
    std::int64_t tokens = 0; // the new ones of each sequence
    std::int64_t keyHeads = 0;
    std::int64_t batch = 1;
    std::int64_t context = 0; // counts the new tokens, which come last
    bool causal = true;
    std::int64_t window = 0;           // the most keys that a query sees; 0 for all
    std::optional<DataType> cacheType; // empty: the recipe's
    std::int64_t latent = 0;           // the values cached for each token; 0 for keys and values

    static const OperationRules& rules();
    bool operator==(const AttentionShape&) const = default;
};

// One device's routed experts, each a gated MLP. The sizes are those of the whole layer.
struct MoeShape {
    std::int64_t tokens = 0;
    std::int64_t hidden = 0;
    std::int64_t channels = 0; // of one expert
    std::int64_t experts = 0;
    std::int64_t expertsPerToken = 0;
    std::int64_t channelSplit = 1; // devices that share an expert's channels
    std::int64_t expertSplit = 1;  // devices among which whole experts are divided
    Routing routing = Routing::Random;

    static const OperationRules& rules();
    bool operator==(const MoeShape&) const = default;
};

struct AllReduceShape {
    std::int64_t bytes = 0; // on each device
    std::int64_t devices = 0;

    static const OperationRules& rules();
    bool operator==(const AllReduceShape&) const = default;
};

// One shape for each operation, in the order of Operation. The rules of each are in operations/.
using Shape = std::variant<GemmShape, ConvShape, ObserverSpec, CastShape, KernelCost,
                           AttentionShape, MoeShape, AllReduceShape>;
enum class Operation { Gemm, Conv, Observer, Quantize, Kernel, Attention, Moe, AllReduce };
const Names& namesOf(Operation);

} // namespace rafter
