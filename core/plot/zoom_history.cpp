#include "core/plot/zoom_history.h"

#include "core/plot/scene.h"

namespace rafter {
namespace {

bool isUsableRange(const Axis& axis, double low, double high) {
    if (axis.scale == Scale::Category)
        return false;
    if (axis.isLogarithmic())
        return low > 1e-12 && high < 1e24 && high > low * 1.002;
    const double fitted = axis.high - axis.low;
    return high - low > fitted * 1e-4 && low > axis.low - 100 * fitted &&
           high < axis.high + 100 * fitted;
}

} // namespace

void ZoomHistory::remember(const Viewport& viewport) {
    m_lastGesture.reset();
    if (m_viewports.empty() || m_viewports.back() != viewport)
        m_viewports.push_back(viewport);
}

void ZoomHistory::rememberGesture(const Viewport& viewport) {
    const auto now = std::chrono::steady_clock::now();
    if (!m_lastGesture || now - *m_lastGesture > std::chrono::milliseconds(600))
        remember(viewport);
    m_lastGesture = now;
}

std::optional<Viewport> ZoomHistory::takeLast() {
    m_lastGesture.reset();
    if (m_viewports.empty())
        return std::nullopt;
    const Viewport last = m_viewports.back();
    m_viewports.pop_back();
    return last;
}

Viewport usableViewport(const Scene& scene, const Viewport& wanted, const Viewport& current) {
    const Viewport& x = isUsableRange(scene.x, wanted.xLow, wanted.xHigh) ? wanted : current;
    const Viewport& y = isUsableRange(scene.y, wanted.yLow, wanted.yHigh) ? wanted : current;
    return {x.xLow, x.xHigh, y.yLow, y.yHigh};
}

bool haveSameAxes(const Scene& one, const Scene& other) {
    return !one.isEmpty() && !other.isEmpty() && one.name == other.name &&
           one.x.field == other.x.field && one.y.field == other.y.field &&
           one.x.scale == other.x.scale && one.y.categories == other.y.categories;
}

} // namespace rafter
