#pragma once

#include "core/plot/draw/projection.h"

#include <QFontMetricsF>

namespace rafter {

// When horizontal lines lie too close for each to carry a label, they end early. Leader lines then
// join their ends to labels that are stacked at the panel's right edge.
struct LabelColumn {
    struct Place {
        const Curve* curve = nullptr;
        double lineY = 0;
        double labelY = 0; // of its middle
    };

    double linesEndX = 0;
    double labelsX = 0;
    std::vector<Place> places; // empty where the labels fit on their lines

    bool holds(const Curve& curve) const;
};

LabelColumn labelColumnOf(const Panel& panel, const Projection& projection,
                          const QFontMetricsF& metrics);

} // namespace rafter
