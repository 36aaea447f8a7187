#pragma once

#include "core/plot/figure_spec.h"

// A scene is all that a figure shows, as plain data. Building one may be slow, and is safe on any
// thread; showing one is quick.
namespace rafter {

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

// With nothing to show, the scene holds a hint that says how to fill it.
SharedScene buildScene(const SharedRows& rows, const FigureSpec& spec);

// Nothing but these words.
SharedScene hintScene(std::string hint);

// A tensor's histogram, with the range that each observer chose.
SharedScene histogramScene(const TensorReport& report);

} // namespace rafter
