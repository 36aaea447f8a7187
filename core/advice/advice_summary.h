#pragma once

#include "core/advice/advice_tables.h"

namespace rafter {

// The answer with what qualifies it; for several devices, also each one's choice and every
// recipe's speed-up on each.
std::vector<AdviceSection> summarySections(const Advice& advice);

// The answer in four figures. It has none where the layers have no totals.
struct Headline {
    struct Figure {
        std::string title;
        std::string value;
        std::string aside;
    };
    std::vector<Figure> figures;   // recipe, speed-up, memory and fit
    std::int64_t devicesToFit = 1; // times as many as it is split over now
};
Headline headlineOf(const Advice& advice);

} // namespace rafter
