#include "gpu/rules/support.h"

#include "core/base/units.h"
#include "core/workload/stages.h"
#include "gpu/rules/scale_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

namespace rafter::gpu {
namespace {

using Refusal = std::optional<std::string>;

constexpr int anyCapability = 1000;

// By how the weights are scaled in the product.
struct MatmulRule {
    Precision arithmetic;
    ScaleLayout scales;
    int lowestCapability;
    int highestCapability;
    int cublasVersion;
    int depthMultiple;
    const char* remedy;
};

// clang-format off
constexpr std::array<MatmulRule, 10> matmulRules{{
    {Precision::Tf32, ScaleLayout::None,    80,  anyCapability, 0,      1,  "fp32"},
    {Precision::Bf16, ScaleLayout::None,    80,  anyCapability, 0,      1,  "fp16"},
    {Precision::Int8, ScaleLayout::None,    61,  anyCapability, 0,      4,  "fp16"},
    {Precision::Fp8,  ScaleLayout::None,    89,  anyCapability, 0,      16, "int8"},
    {Precision::Fp8,  ScaleLayout::Single,  89,  anyCapability, 0,      16, "int8"},
    {Precision::Fp8,  ScaleLayout::PerRow,  90,  90,            120900, 16, "fp8-tensorwise"},
    {Precision::Fp8,  ScaleLayout::Squares, 90,  90,            120900, 16, "fp8-tensorwise"},
    {Precision::Fp8,  ScaleLayout::Tiled,   100, anyCapability, 120800, 16, "fp8-tensorwise"},
    {Precision::Fp4,  ScaleLayout::Tiled,   100, anyCapability, 120800, 32, "fp8-tensorwise"},
    {Precision::Fp32, ScaleLayout::None,    0,   anyCapability, 0,      1,  ""}, // and all others
}};
// clang-format on

const MatmulRule& ruleFor(const Workload& workload, Pass pass) {
    const Precision arithmetic = workload.recipe->arithmetic;
    ScaleLayout scales = scaleLayoutOf(workload.recipe->weight.scaling);
    const bool unfused = pass == Pass::Inference && workload.fusion == Fusion::Unfused;
    if (scales == ScaleLayout::PerRow && (arithmetic == Precision::Int8 || unfused))
        scales = ScaleLayout::None; // our own kernel applies them
    return *std::find_if(matmulRules.begin(), matmulRules.end() - 1, [&](const MatmulRule& rule) {
        return rule.arithmetic == arithmetic && rule.scales == scales;
    });
}

std::string dotted(int capability) {
    return fmt::format("{}.{}", capability / 10, capability % 10);
}

Refusal refusePlatform(const Workload& workload, const MatmulRule& rule, const Platform& platform) {
    const std::string& recipe = workload.recipe->name;
    if (platform.capability < rule.lowestCapability ||
        platform.capability > rule.highestCapability) {
        return fmt::format(
            "cuBLASLt has {} on compute capability {} {}, and this is {}: try recipe={}", recipe,
            dotted(rule.lowestCapability),
            rule.highestCapability == anyCapability ? "or later" : "only",
            dotted(platform.capability), rule.remedy);
    }
    if (platform.cublasVersion < rule.cublasVersion) {
        return fmt::format(
            "{} needs cuBLAS {} or later, and this is {}: update it, or try recipe={}", recipe,
            libraryRelease(rule.cublasVersion), libraryRelease(platform.cublasVersion),
            rule.remedy);
    }
    return std::nullopt;
}

struct Extent {
    const char* word;
    std::int64_t value;
};

Refusal refuseExtent(const Extent& extent, std::int64_t multiple) {
    if (extent.value > std::numeric_limits<std::int32_t>::max())
        return fmt::format("{} must be below 2^31 for cuBLASLt", extent.word);
    if (extent.value % multiple == 0)
        return std::nullopt;
    return fmt::format("{} must be a multiple of {}: try {}", extent.word, multiple,
                       roundUp(extent.value, multiple));
}

// Each row of the product's output must be a multiple of 16 bytes.
std::int64_t outputMultiple(const Workload& workload, Pass pass) {
    const Recipe& recipe = *workload.recipe;
    if (!recipe.isQuantized())
        return 1;
    const bool forward = pass == Pass::Inference;
    const DataType out = outputTypeOf(workload, pass);
    const bool direct = recipe.arithmetic != Precision::Int8 && bitsOf(out) == 16 &&
                        !(forward && workload.fusion == Fusion::Unfused);
    return direct ? 8 : 4;
}

Refusal refuseMatmul(const Workload& workload, Pass pass, const Platform& platform) {
    const MatmulRule& rule = ruleFor(workload, pass);
    if (Refusal refusal = refusePlatform(workload, rule, platform))
        return refusal;
    const bool squares = rule.scales == ScaleLayout::Squares;
    if (workload.fastAccumulation && squares)
        return "cuBLASLt has no fast accumulation with 128-wide blocks: try fast_accum=0";

    const GemmView view = gemmView(workload);
    const bool conv = workload.op() == Operation::Conv;
    Extent rows{conv ? "the number of pixels" : "m", view.m};
    Extent columns{conv ? "cout" : "n", view.n};
    Extent depth{conv ? "cin" : "k", view.k};
    if (pass == Pass::Dgrad)
        std::swap(columns, depth);
    if (pass == Pass::Wgrad)
        std::tie(rows, columns, depth) = std::tuple(columns, depth, rows);
    // Padding is free where our kernels lay the data out anyway: in wgrad's casts, and between
    // groups.
    const bool padsRows = pass != Pass::Wgrad && workload.hasExperts();
    Refusal refusal = refuseExtent(depth, pass == Pass::Wgrad ? 1 : rule.depthMultiple);
    if (!refusal)
        refusal = refuseExtent(columns, outputMultiple(workload, pass));
    if (!refusal)
        refusal = refuseExtent(rows, squares && !padsRows ? 4 : 1);
    if (refusal && pass != Pass::Inference)
        return fmt::format("for {}, {}", nameOf(pass), *refusal);
    return refusal;
}

Refusal refuseConvolution(const Workload& workload, Pass pass, const Platform& platform) {
    if (!platform.hasCudnn)
        return "this worker was built without cuDNN: install cuDNN 9.8 or later and build it again";
    const Recipe& recipe = *workload.recipe;
    if (recipe.weight.scaling.granularity == Granularity::Block) {
        return fmt::format("cuDNN has no convolution with the block scales of {}: try "
                           "recipe=fp8-rowwise, or lowering=gemm for a 1×1 kernel",
                           recipe.name);
    }
    // The engines for these exist for fp8 alone, and for one group.
    const bool forward = pass == Pass::Inference;
    const bool convolves = pass != Pass::Wgrad && forward != workload.conv().transposed;
    if (recipe.isQuantized() && !convolves &&
        (recipe.arithmetic == Precision::Int8 || workload.conv().groups > 1)) {
        return fmt::format("cuDNN has no {}{} engine for {}: try recipe={}",
                           workload.conv().groups > 1 ? "grouped " : "", nameOf(recipe.arithmetic),
                           forward ? "a transposed convolution" : nameOf(pass),
                           workload.conv().groups > 1 ? "bf16" : "fp8-rowwise or bf16");
    }
    return std::nullopt;
}

Refusal refuseTypes(const Workload& workload) {
    const Recipe& recipe = *workload.recipe;
    if (recipe.isQuantized() && workload.in == DataType::Fp64)
        return "the GPU's quantizers read fp32, fp16 and bf16: try in=fp32";
    if (!workload.isProduct())
        return std::nullopt;
    if ((workload.out == DataType::Fp64) != (recipe.arithmetic == Precision::Fp64))
        return "on the GPU, out=fp64 and recipe=fp64 go together";
    const bool finishes = workload.bias || workload.activation != Activation::None;
    if (workload.out == DataType::Int32 && (recipe.arithmetic != Precision::Int8 || finishes))
        return "out=int32 is the bare sum of recipe=int8, without bias or act";
    const bool movesCodes = changesLayout(workload) && workload.quantize == QuantizeMode::None;
    const bool transposes = workload.pass == Pass::Wgrad || workload.pass == Pass::Training;
    if (movesCodes && (transposes || recipe.activation.scaling.granularity == Granularity::Block))
        return "these codes have no channels-first form: try layout=nhwc or quantize=static";
    return std::nullopt;
}

} // namespace

std::string libraryRelease(std::size_t version) {
    return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

std::string cudaRelease(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::optional<std::string> knownCublasDefect(Precision arithmetic, std::int64_t rows,
                                             std::size_t cublasVersion) {
    // Updates 1 and 2 of CUDA 13.0, whose cuBLAS is 13.0.2 and 13.1. They refuse only some shapes.
    const bool affected = cublasVersion > 130000 && cublasVersion < 130200;
    if (!affected || arithmetic != Precision::Int8 || rows <= 65536)
        return std::nullopt;
    return fmt::format(
        "cuBLAS {} has a known defect that refuses int8 products of over 65536 rows, "
        "and this has {}: try fewer, or a cuBLAS other than that of CUDA 13.0 update 1 or 2",
        libraryRelease(cublasVersion), rows);
}

bool runsAsGemm(const Workload& workload) {
    return workload.op() == Operation::Gemm || workload.isLowered();
}

std::optional<std::string> whyLibrariesRefuse(const Workload& workload, const Platform& platform) {
    if (Refusal refusal = refuseTypes(workload); refusal || !workload.isProduct())
        return refusal;
    const Recipe& recipe = *workload.recipe;
    const bool mxfp4 =
        recipe.arithmetic == Precision::Fp4 && !recipe.weight.scaling.withTensorScale;
    if (recipe.isWeightOnly() || mxfp4) {
        return fmt::format(
            "{} is modelled but not measurable, since cuBLASLt has no kernel for it: "
            "use `rafter predict`",
            recipe.name);
    }
    if (workload.isLowered()) {
        if (Refusal refusal = whyNotLowerable(workload.conv()))
            return refusal;
    }
    constexpr std::int64_t mostMatrices = 1 << 20;
    if (workload.op() == Operation::Gemm &&
        workload.gemm().batch * workload.gemm().groups > mostMatrices)
        return fmt::format("batch × groups must be at most {} on the GPU", mostMatrices);
    for (const Pass pass : passesOf(workload)) {
        if (Refusal refusal = runsAsGemm(workload) ? refuseMatmul(workload, pass, platform)
                                                   : refuseConvolution(workload, pass, platform))
            return refusal;
    }
    return std::nullopt;
}

} // namespace rafter::gpu
