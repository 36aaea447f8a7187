#pragma once

#include "core/plot/scene.h"

namespace rafter {

struct Ticks {
    std::vector<double> major;
    std::vector<std::string> labels; // one for each major tick
    std::vector<double> minor;
};

// Round values in [low, high], at most `room` of them labelled.
Ticks ticksFor(const Axis& axis, double low, double high, double room);

} // namespace rafter
