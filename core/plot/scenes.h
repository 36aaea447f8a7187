#pragma once

#include "core/plot/figure_spec.h"

// A scene is all that a figure shows, as plain data. Building one may be slow, and is safe on any
// thread; showing one is quick.
namespace rafter {

struct Advice;
struct Scene;
struct TensorReport;
using SharedScene = std::shared_ptr<const Scene>;

// The visible part of a scene, in data coordinates.
struct Viewport {
    double xLow = 0;
    double xHigh = 1;
    double yLow = 0;
    double yHigh = 1;

    bool operator==(const Viewport&) const = default;
};

struct FacetValue {
    Facet facet = Facet::Recipe;
    std::string value;
};

// If there is nothing to show, the scene holds a hint that tells the user how to fill it.
SharedScene buildScene(const SharedRows& rows, const FigureSpec& spec);

// A scene that shows only this text.
SharedScene hintScene(std::string hint);

// A tensor's histogram, with the range that each observer chose.
SharedScene histogramScene(const TensorReport& report);

// The smallest and largest value of each of its channels.
SharedScene channelsScene(const TensorReport& report);

// The speed-up of each layer in each step, in the advised recipe. A click selects one of `rows`.
SharedScene layerMapScene(const Advice& advice, const SharedRows& rows);

// The serving view for the advised device and recipe, against the baseline. It has neither panel
// nor hint if the session holds no model that generates tokens.
SharedScene advisedServingScene(const Advice& advice, const SharedRows& rows, FigureSpec spec);

// All the text of a figure, as a caption for a paper.
std::string captionOf(const Scene& scene);

} // namespace rafter
