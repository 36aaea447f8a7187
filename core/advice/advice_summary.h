#pragma once

#include "core/advice/advice_tables.h"

namespace rafter {

// The recommendation and its caveats. For several devices it adds each device's choice, and every
// recipe's speed-up on each.
std::vector<AdviceSection> summarySections(const Advice& advice);

// The recommendation as four headline figures. There are none if the layers have no totals.
struct Headline {
    struct Figure {
        std::string title;
        std::string value;
        std::string aside;
    };
    std::vector<Figure> figures;   // recipe, speed-up, memory and fit
    std::int64_t devicesToFit = 1; // the factor by which the device count must grow
};
Headline headlineOf(const Advice& advice);

} // namespace rafter
