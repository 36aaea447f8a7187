#pragma once

#include "core/plot/scene.h"

// One function for each view. A dimension or recipe that does not apply throws InputError.
namespace rafter {

Scene rooflineScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene payoffScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene sweepScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene breakdownScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene accuracyScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene bandwidthScene(const std::vector<Row>& rows, const FigureSpec& spec);

inline Scene emptyScene(std::string hint) {
    return {.hint = std::move(hint)};
}

} // namespace rafter
