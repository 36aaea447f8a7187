#include "core/workload/variant.h"

#include "core/base/text.h"
#include "core/workload/fused_sizes.h"

namespace rafter {

std::string recipeVariantLabel(const Workload& workload) {
    if (workload.op() == Operation::Observer)
        return nameOf(workload.observer().kind);
    if (workload.hasUnknownFlops())
        return "FLOPs not counted";
    std::string label = workload.recipe ? workload.recipe->label() : nameOf(workload.op());
    if (hasOwnCacheType(workload))
        label += " " + cacheWordOf(workload);
    if (workload.op() == Operation::Quantize)
        label = "cast to " + label;
    if (workload.recipe && workload.recipe->quantizesActivations()) {
        if (workload.quantize != QuantizeMode::Dynamic)
            label += workload.quantize == QuantizeMode::Static ? " static" : " prequantized";
        if (workload.isProduct() && workload.out && bitsOf(*workload.out) <= 8)
            label += " out=" + nameOf(*workload.out);
    }
    if (workload.fastAccumulation)
        label += " fast-accum";
    if (workload.fusion == Fusion::Unfused)
        label += " unfused";
    if (workload.isLowered())
        label += " as GEMM";
    return label;
}

std::string variantLabel(const Workload& workload) {
    return recipeVariantLabel(workload) +
           (workload.provider.empty() ? "" : " by " + elided(workload.provider, 24));
}

std::size_t variantRank(const Workload& workload) {
    const auto* observer = std::get_if<ObserverSpec>(&workload.shape);
    return workload.recipe ? rankOf(*workload.recipe)
                           : allRecipeVariants().size() +
                                 (observer ? static_cast<std::size_t>(observer->kind) : 0);
}

} // namespace rafter
