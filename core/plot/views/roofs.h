#pragma once

#include "core/plot/choices.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/series.h"

namespace rafter {

std::string levelName(std::string name); // "DRAM" for "dram"

// Every roof that the devices have, by name, compute before memory.
std::vector<RoofChoice> roofChoices(const std::vector<Row>& rows, const FigureSpec& spec);

// Roofs of one device that coincide, such as fp16 and bf16, are one line.
struct RoofLine {
    std::vector<const Roof*> roofs;
    std::string label; // "fp16, bf16 989 TFLOP/s"
    Dash dash = Dash::Solid;
    std::string names; // "fp16, bf16"

    const Roof& roof() const { return *roofs.front(); }
};

// Where datasheet and measurement are both shown, the labels say so and the measured one is dashed.
std::vector<RoofLine> roofLines(const Device& device, RoofKind kind,
                                const std::vector<RoofChoice>& choices, const RooflineSpec& spec);

// Adds the roofs and ridge points of a panel's devices, and widens the extents to show them.
void addRoofs(Scene& scene, Panel& panel, const PanelRows& own, const std::vector<Row>& rows,
              const std::vector<RoofChoice>& choices, const FigureSpec& spec,
              const SeriesSet& series, Extent& intensity, Extent& rate);

} // namespace rafter
