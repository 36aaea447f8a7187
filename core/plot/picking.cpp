#include "core/plot/picking.h"

#include "core/plot/views/row_text.h"

#include <algorithm>

namespace rafter {
namespace {

Pick pickOf(const Scene& scene, std::size_t panel, const VisibleMarker& marker) {
    const std::size_t row = scene.panels[panel].markers[marker.index].row;
    return {panel, marker.pixel, {.lines = describeRow(scene.rows->at(row)), .row = row}};
}

std::optional<PickedLabel> findLabel(const Canvas& canvas,
                                     const std::function<bool(const PickedLabel&)>& isWanted) {
    for (std::size_t panel = 0; panel < canvas.scene()->panels.size(); ++panel) {
        for (const PaintedPanel::Label& label : canvas.painted(panel).markerLabels) {
            const Marker& marker = canvas.scene()->panels[panel].markers[label.index];
            const PickedLabel picked{marker.row, canvas.projection(panel).pixel(marker.at),
                                     label.bounds};
            if (isWanted(picked))
                return picked;
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<PickedLabel> labelAt(const Canvas& canvas, QPointF pixel) {
    return findLabel(canvas,
                     [&](const PickedLabel& label) { return label.bounds.contains(pixel); });
}

std::optional<PickedLabel> labelOfRow(const Canvas& canvas, std::size_t row) {
    return findLabel(canvas, [&](const PickedLabel& label) { return label.row == row; });
}

std::optional<std::size_t> panelAt(const Canvas& canvas, QPointF pixel) {
    for (std::size_t panel = 0; panel < canvas.scene()->panels.size(); ++panel) {
        if (canvas.projection(panel).area().contains(pixel))
            return panel;
    }
    return std::nullopt;
}

std::optional<Pick> pickAt(const Canvas& canvas, QPointF pixel) {
    const std::optional<std::size_t> panel = panelAt(canvas, pixel);
    if (!panel)
        return std::nullopt;
    const VisibleMarker* nearest = nullptr;
    double reachSquared = 10 * 10;
    for (const VisibleMarker& marker : canvas.painted(*panel).markers) {
        const QPointF offset = marker.pixel - pixel;
        if (const double squared = QPointF::dotProduct(offset, offset); squared <= reachSquared) {
            reachSquared = squared;
            nearest = &marker;
        }
    }
    if (nearest)
        return pickOf(*canvas.scene(), *panel, *nearest);
    const auto& probe = canvas.scene()->panels[*panel].probe;
    if (auto found = probe ? probe(canvas.projection(*panel).data(pixel)) : std::nullopt)
        return Pick{*panel, pixel, std::move(*found)};
    return std::nullopt;
}

std::optional<Pick> pickNext(const Canvas& canvas, const std::vector<std::size_t>& selection,
                             int direction) {
    const Scene& scene = *canvas.scene();
    struct Stop {
        int panel;
        VisibleMarker marker;
        std::size_t row;
    };
    std::vector<Stop> order;
    for (int panel = 0; panel < std::ssize(scene.panels); ++panel) {
        for (const VisibleMarker& marker : canvas.painted(panel).markers)
            order.push_back({panel, marker, scene.panels[panel].markers[marker.index].row});
    }
    if (order.empty())
        return std::nullopt;
    std::ranges::stable_sort(order, {}, [direction](const Stop& stop) {
        const QPointF pixel = direction * stop.marker.pixel;
        return std::tuple(direction * stop.panel, pixel.x(), -pixel.y());
    });
    // A profiled row has a marker for each memory level, and is visited once.
    std::vector<bool> seen(scene.rows->size());
    std::erase_if(order, [&](const Stop& stop) {
        const bool repeated = seen[stop.row];
        seen[stop.row] = true;
        return repeated;
    });
    auto next = std::ranges::find_if(
        order, [&](const Stop& stop) { return std::ranges::binary_search(selection, stop.row); });
    if (next != order.end())
        ++next;
    if (next == order.end())
        next = order.begin();
    return pickOf(scene, next->panel, next->marker);
}

} // namespace rafter
