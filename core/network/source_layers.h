#pragma once

#include "core/network/shape_list.h"

// Which of a list's workloads are one layer, and which layers add up to one run of a model.
namespace rafter {

// The layers that add up to one run of a model.
struct ModelStep {
    std::int64_t tokens = 0; // 0 if the source has none
    std::string setting;     // as in ModelLayer, and any other words that list several values
    auto operator<=>(const ModelStep&) const = default;
};

struct SourceLayer {
    std::vector<Workload> variants; // they differ only in how they are quantized
    const ModelLayer* place = nullptr;
    ModelStep step;
    // The group is equal for the layers that one checkpoint must hold in one recipe. It is empty
    // for a layer that stands alone.
    std::string recipeGroup;

    bool hasWeights() const;
    std::optional<double> weightCount() const;
};

struct SourceLayers {
    std::vector<SourceLayer> layers;
    std::string whyNoTotals; // set if they are a sweep that does not divide into steps
};

// Where a layer is listed in several forms, such as batch=1,32, each form is in a step of its own.
SourceLayers sourceLayersOf(const ShapeList& model);

} // namespace rafter
