#pragma once

#include "core/plot/draw/canvas.h"

// What lies at a place on a painted canvas.
namespace rafter {

struct Pick {
    std::size_t panel = 0;
    QPointF pixel;
    Probe probe;
};

std::optional<std::size_t> panelAt(const Canvas& canvas, QPointF pixel);

// The nearest marker within reach, else whatever the panel says of that place.
std::optional<Pick> pickAt(const Canvas& canvas, QPointF pixel);

struct PickedLabel {
    std::size_t row = 0;
    QPointF marker;
    QRectF bounds;
};
// The label of a marker that lies there, or that belongs to the row.
std::optional<PickedLabel> labelAt(const Canvas& canvas, QPointF pixel);
std::optional<PickedLabel> labelOfRow(const Canvas& canvas, std::size_t row);

// The marker in view that follows the first selected one: to the right if `direction` is 1, to the
// left if it is -1. `selection` is sorted.
std::optional<Pick> pickNext(const Canvas& canvas, const std::vector<std::size_t>& selection,
                             int direction);

} // namespace rafter
