#pragma once

#include "core/workload/workload.h"

// The ways to run one shape.
namespace rafter {

// The recipe with whatever changes how it runs, such as "int8 unfused"; an observer's kind.
std::string recipeVariantLabel(const Workload& workload);
std::string variantLabel(const Workload& workload); // the same, and any provider that was asked for

// Recipes in their usual order, and then the kinds of observer.
std::size_t variantRank(const Workload& workload);

} // namespace rafter
