#include "gpu/rules/support.h"

#include "core/device/kernel_limits.h"
#include "core/workload/operation.h"
#include "core/workload/stages.h"
#include "gpu/rules/obstacle.h"
#include "gpu/rules/pass_plan.h"
#include "gpu/rules/pass_tensors.h"
#include "gpu/rules/scale_layout.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter::gpu {
namespace {

constexpr int firstUnknownCudnn = 92000;
constexpr std::size_t mostChanges = 4;

std::optional<Obstacle> typeObstacle(const Workload& workload) {
    const Recipe& recipe = *workload.recipe;
    if (recipe.isQuantized() && workload.in == DataType::Fp64)
        return Obstacle{"the GPU's quantizers read fp32, fp16 and bf16", {{"in", "fp32"}}};
    if (!workload.isProduct())
        return std::nullopt;
    if (recipe.isWeightOnly() && bitsOf(workload.in.value()) != 16)
        return Obstacle{"on the GPU, a weight-only recipe's activations have 16 bits",
                        {{"in", "bf16"}, {"in", "fp16"}}};
    const bool fp64 = recipe.arithmetic == Precision::Fp64;
    if ((workload.out == DataType::Fp64) != fp64)
        return Obstacle{"on the GPU, out=fp64 and recipe=fp64 go together",
                        {{"out", fp64 ? "fp64" : "fp32"}}};
    const bool finishes = workload.bias || workload.activation != Activation::None;
    if (workload.out == DataType::Int32 && (recipe.arithmetic != Precision::Int8 || finishes))
        return Obstacle{"out=int32 is the bare sum of recipe=int8, without bias or act",
                        {{"out", "fp32"}}};
    const bool movesCodes = changesLayout(workload) && workload.quantize == QuantizeMode::None;
    const bool transposes = workload.pass == Pass::Wgrad || workload.pass == Pass::Training;
    if (movesCodes && (transposes || recipe.activation.scaling.granularity == Granularity::Block))
        return Obstacle{"with quantize=none, this recipe or pass has no channels-first form",
                        {{"layout", "nhwc"}, {"quantize", "static"}}};
    return std::nullopt;
}

int lowestCapabilityFor(const Workload& workload) {
    const Recipe& recipe = *workload.recipe;
    if (recipe.needsBlockScaleHardware)
        return 100;
    switch (recipe.unpacksWeights() && workload.in == DataType::Bf16 ? Precision::Bf16
                                                                     : arithmeticOf(workload)) {
    case Precision::Fp8:
        return 89;
    case Precision::Tf32:
    case Precision::Bf16:
        return 80;
    case Precision::Int8:
        return 61;
    default:
        return 0;
    }
}

std::optional<Obstacle> firstObstacle(const Workload& workload, const Platform& platform) {
    if (auto obstacle = typeObstacle(workload); obstacle || !workload.isProduct())
        return obstacle;
    const Recipe& recipe = *workload.recipe;
    if (const auto reason = whyNotPackable(workload))
        return Obstacle{*reason};
    if (const int lowest = lowestCapabilityFor(workload); platform.capability < lowest) {
        return withOtherRecipes(
            {fmt::format("{} needs compute capability {} or later, and this is {}", recipe.name,
                         capabilityName(lowest), capabilityName(platform.capability))},
            workload);
    }
    // One that no release of cuDNN removes comes first.
    std::optional<Obstacle> first;
    for (const Pass pass : passesOf(workload)) {
        auto obstacle =
            (runsAsGemm(workload) ? matmulObstacle : convolutionObstacle)(workload, pass, platform);
        if (obstacle && !obstacle->dependsOnCudnnRelease)
            return obstacle;
        if (!first)
            first = std::move(obstacle);
    }
    return first;
}

struct Remedy {
    Workload workload;
    std::vector<Word> changes;
};

// Empty if the words no longer describe a case.
std::optional<Remedy> withChange(Remedy remedy, const Word& change) {
    try {
        remedy.workload.rules().findWord(change.key)->read(remedy.workload, change.value);
        remedy.workload = resolved(remedy.workload, recipeNamed("bf16"));
        validate(remedy.workload);
    } catch (const InputError&) {
        return std::nullopt;
    }
    std::erase_if(remedy.changes, [&](const Word& earlier) { return earlier.key == change.key; });
    remedy.changes.push_back(change);
    return remedy;
}

bool hasPlans(const Workload& workload, const Platform& platform) {
    try {
        for (const Pass pass : workload.isProduct() ? passesOf(workload) : std::vector<Pass>{})
            planPass(workload, pass, platform);
        return true;
    } catch (const Unsupported&) {
        return false;
    }
}

// The fewest changes that remove every obstacle, not only the first.
std::optional<Remedy> findRemedy(const Workload& workload, const Platform& platform) {
    std::vector<Remedy> round{{workload}};
    for (std::size_t step = 0; step <= mostChanges; ++step) {
        std::vector<Remedy> next;
        for (const Remedy& remedy : round) {
            const std::optional<Obstacle> obstacle = firstObstacle(remedy.workload, platform);
            if (!obstacle && hasPlans(remedy.workload, platform))
                return remedy;
            for (const Word& change : obstacle.value_or(Obstacle{}).changes) {
                if (std::optional<Remedy> changed = withChange(remedy, change))
                    next.push_back(std::move(*changed));
            }
        }
        round = std::move(next);
    }
    return std::nullopt;
}

} // namespace

std::optional<Refusal> whyLibrariesRefuse(const Workload& workload, const Platform& platform) {
    const std::optional<Obstacle> obstacle = firstObstacle(workload, platform);
    if (!obstacle)
        return std::nullopt;
    Refusal refusal{.message = obstacle->reason,
                    .deservesATry = obstacle->dependsOnCudnnRelease &&
                                    platform.cudnnVersion >= firstUnknownCudnn};
    if (std::optional<Remedy> remedy = findRemedy(workload, platform)) {
        refusal.message += ": try";
        for (const Word& change : remedy->changes) {
            const bool isNamed =
                remedy->changes.size() == 1 &&
                obstacle->reason.find(change.key + " must be") != std::string::npos;
            refusal.message += " " + (isNamed ? "" : change.key + "=") + change.value;
        }
        refusal.remedied = std::move(remedy->workload);
    }
    return refusal;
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

} // namespace rafter::gpu
