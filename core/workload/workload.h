#pragma once

#include "core/workload/recipe.h"
#include "core/workload/shapes.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rafter {

enum class Activation { None, Relu };
enum class Fusion { Fused, Unfused };
enum class QuantizeMode { Dynamic, Static, None };
enum class Pass { Inference, Dgrad, Wgrad, Training };
enum class Distribution { Normal, Uniform, Outliers };

template <>
inline const Names enumNames<Activation> = {"none", "relu"};
template <>
inline const Names enumNames<Fusion> = {"fused", "unfused"};
template <>
inline const Names enumNames<QuantizeMode> = {"dynamic", "static", "none"};
template <>
inline const Names enumNames<Pass> = {"inference", "dgrad", "wgrad", "training"};
template <>
inline const Names enumNames<Distribution> = {"normal", "uniform", "outliers"};

// One case to predict or measure: an operation's shape, and how it is run.
struct Workload {
    Shape shape;

    // Empty means the device's baseline, until resolved() fills it in. Observers have no recipe.
    std::optional<Recipe> recipe;
    std::optional<DataType> in;
    std::optional<DataType> out;

    bool fastAccumulation = false;
    bool bias = false;
    Activation activation = Activation::None;
    Fusion fusion = Fusion::Fused;
    QuantizeMode quantize = QuantizeMode::Dynamic;
    Pass pass = Pass::Inference;

    std::string provider; // whose kernel was asked for; empty leaves the choice to the worker
    std::string name;
    std::int64_t count = 1;
    Distribution data = Distribution::Normal;
    std::int64_t seed = 0;

    Operation op() const { return static_cast<Operation>(shape.index()); }
    const OperationRules& rules() const;

    // Each throws std::bad_variant_access on a workload of another operation.
    GemmShape& gemm() { return std::get<GemmShape>(shape); }
    const GemmShape& gemm() const { return std::get<GemmShape>(shape); }
    ConvShape& conv() { return std::get<ConvShape>(shape); }
    const ConvShape& conv() const { return std::get<ConvShape>(shape); }
    const ObserverSpec& observer() const { return std::get<ObserverSpec>(shape); }
    AttentionShape& attention() { return std::get<AttentionShape>(shape); }
    const AttentionShape& attention() const { return std::get<AttentionShape>(shape); }
    const MoeShape& moe() const { return std::get<MoeShape>(shape); }

    // The functions below work on any workload. hasBaseline() says whether quantizing it has a
    // speed-up to report: from the recipe of a product or of experts, or from attention's cache
    // type.
    bool hasBaseline() const;
    bool hasWeights() const { return isProduct() || op() == Operation::Moe; }
    bool isProduct() const; // this and isStream(): see OperationKind
    bool isStream() const;
    bool hasExperts() const { return op() == Operation::Gemm && gemm().groups > 1; }
    bool hasAddend() const { return op() == Operation::Gemm && gemm().addend; }
    bool hasUnknownFlops() const {
        return op() == Operation::Kernel && !std::get<KernelCost>(shape).flopsAreKnown;
    }
    bool isLowered() const { return op() == Operation::Conv && conv().lowering == Lowering::Gemm; }
    bool convolves() const { return op() == Operation::Conv && !isLowered(); }
    bool isChannelsFirst() const {
        return op() == Operation::Conv && conv().layout == Layout::Nchw;
    }

    bool operator==(const Workload&) const = default;
};

// Throws InputError if the workload describes nothing that could exist, or overflows.
void validate(const Workload& workload);

// Resets the words that have no effect in the workload's recipe. In a sweep such as
// recipe=bf16,int8 out=int8 quantize=static, the last two words then apply only to int8.
void dropWordsWithoutEffect(Workload& workload);

// Fills in recipe, `in` and `out`. The model, the workers and results use resolved workloads only.
Workload resolved(Workload workload, const Recipe& baseline);

// On a device without 16-bit arithmetic, a weight-only recipe keeps the baseline's activation
// types. This fills in those types; resolvedOn() calls it for such a device.
Workload withBaselineActivations(Workload workload, const Recipe& baseline);

// As resolved(), but it returns the workload unchanged if its types also depend on the device.
Workload resolvedForAnyDevice(Workload workload, const Recipe& baseline);

// The same shape in the baseline recipe, fused and not lowered: what a speed-up is measured
// against. For attention it is the same with an unquantized cache.
Workload baselineOf(const Workload& workload, const Recipe& baseline);

// These two take a resolved workload. A convolution has one scale where a GEMM has one per row; a
// weight-only recipe keeps activations in `in`.
OperandFormat activationFormat(const Workload& workload);
Precision arithmeticOf(const Workload& workload);

} // namespace rafter
