#pragma once

#include "core/plot/scene.h"

namespace rafter {

// A part of a step's time. Its children fill it, the longest first.
struct TimePart {
    std::string label; // within its parent: "q_proj"
    std::string name;  // in full
    double seconds = 0;
    Ink ink = Ink::Slate;
    std::optional<std::size_t> row; // of a layer, and of its stages
    bool isStage = false;
    std::vector<TimePart> children;

    int depth() const;
};

// From the step, with a trace's idle time and other kernels, through the blocks that layers' names
// share, to layers and their stages.
TimePart timeTreeOf(const TimedStep& step, const std::vector<Row>& rows);

// The seconds of each stage of one call, scaled to add up to `seconds`. None if they are unknown.
std::vector<std::pair<std::string, double>> stageTimesOf(const Row& row, TimeSource source,
                                                         double seconds);

} // namespace rafter
