#pragma once

#include "core/plot/scenes.h"

#include <chrono>

namespace rafter {

// The viewports that Back returns to.
class ZoomHistory {
public:
    void remember(const Viewport& viewport);

    // Wheel clicks and key presses in quick succession count as one step.
    void rememberGesture(const Viewport& viewport);

    std::optional<Viewport> takeLast();
    bool isEmpty() const { return m_viewports.empty(); }
    void clear() { *this = {}; }

private:
    std::vector<Viewport> m_viewports;
    std::optional<std::chrono::steady_clock::time_point> m_lastGesture;
};

// Returns `wanted`, except that an axis keeps its `current` range if it holds categories, or if the
// wanted range is too narrow or too wide to draw.
Viewport usableViewport(const Scene& scene, const Viewport& wanted, const Viewport& current);

// Whether a viewport of one scene makes sense in the other.
bool haveSameAxes(const Scene& one, const Scene& other);

} // namespace rafter
