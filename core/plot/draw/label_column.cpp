#include "core/plot/draw/label_column.h"

#include "core/plot/draw/style.h"

#include <algorithm>

namespace rafter {
namespace {

using Places = std::vector<LabelColumn::Place>;

// Pushes neighbours apart, each by half of what they lack, until they have room.
void spreadLabels(Places& places, double pitch, double top, double bottom) {
    constexpr int rounds = 200;
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t index = 1; index < places.size(); ++index) {
            const double lack = pitch - (places[index].labelY - places[index - 1].labelY);
            places[index - 1].labelY -= std::max(0.0, lack) / 2;
            places[index].labelY += std::max(0.0, lack) / 2;
        }
        places.front().labelY = std::max(places.front().labelY, top);
        places.back().labelY = std::min(places.back().labelY, bottom);
    }
}

} // namespace

bool LabelColumn::holds(const Curve& curve) const {
    return std::ranges::count(places, &curve, &Place::curve) > 0;
}

LabelColumn labelColumnOf(const Panel& panel, const Projection& projection,
                          const QFontMetricsF& metrics) {
    constexpr double leaderWidth = 18;
    const QRectF area = projection.area();
    const double pitch = metrics.height() + 3;
    Places places;
    double width = 0;
    for (const Curve& curve : panel.curves) {
        if (curve.labelEnd != LabelEnd::Column)
            continue;
        const double y = projection.pixel(curve.points.front()).y();
        if (y > area.top() && y < area.bottom()) {
            places.push_back({&curve, y, y});
            width = std::max(width, metrics.horizontalAdvance(displayText(curve.label)));
        }
    }
    LabelColumn column{.labelsX = area.right() - width - 8};
    column.linesEndX = column.labelsX - leaderWidth;
    std::erase_if(places, [&](const LabelColumn::Place& place) {
        return projection.pixel(place.curve->points.front()).x() > column.linesEndX;
    });
    std::ranges::stable_sort(places, {}, &LabelColumn::Place::lineY);
    // A label that lies on its line must not cover another line as well.
    bool crowded = false;
    for (std::size_t index = 1; index < places.size(); ++index)
        crowded = crowded || places[index].lineY - places[index - 1].lineY < 0.55 * pitch;
    if (!crowded || width > area.width() / 2 ||
        pitch * static_cast<double>(places.size() + 1) > area.height())
        return {};
    spreadLabels(places, pitch, area.top() + pitch / 2 + 2, area.bottom() - pitch / 2 - 2);
    column.places = std::move(places);
    return column;
}

} // namespace rafter
