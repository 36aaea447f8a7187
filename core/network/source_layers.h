#pragma once

#include "core/advice/advice.h"

// Which of a list's workloads are one layer, and which layers add up to one run of a model.
namespace rafter {

struct SourceLayer {
    std::vector<Workload> variants; // as given: they differ only in how they are quantized
    const ModelLayer* place = nullptr;
    ModelStep step;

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
