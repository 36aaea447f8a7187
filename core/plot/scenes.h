#pragma once

#include "core/plot/figure_spec.h"

// A scene is all that a figure shows, as plain data. Building one may be slow, and is safe on any
// thread; showing one is quick.
namespace rafter {

struct Scene;
struct TensorReport;
using SharedScene = std::shared_ptr<const Scene>;

// With nothing to show, the scene holds a hint that says how to fill it.
SharedScene buildScene(const SharedRows& rows, const FigureSpec& spec);

// A tensor's histogram, with the range that each observer chose.
SharedScene histogramScene(const TensorReport& report);

} // namespace rafter
