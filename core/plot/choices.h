#pragma once

#include "core/plot/figure_spec.h"

namespace rafter {

struct RoofChoice {
    std::string name;
    RoofKind kind = RoofKind::Compute;
    bool shown = false;
};

struct SubjectChoice {
    std::string label;
    std::optional<Workload> workload; // empty: the view's own choice
};

// What a view's controls can offer for these rows.
struct ViewChoices {
    std::vector<RoofChoice> roofs;
    std::vector<SubjectChoice> subjects;
    std::size_t subject = 0;
    std::vector<SweepMetric> metrics{SweepMetric::Speedup, SweepMetric::Time, SweepMetric::Rate};
    std::vector<std::string> dimensions;
    std::string xDimension;
    std::string yDimension;
    std::vector<Recipe> recipes; // the quantized ones that some device runs
};

// Lists the choices, and clears any of the spec's dimensions that its subject lacks. It is as slow
// as building a scene.
ViewChoices settleChoices(const SharedRows& all, FigureSpec& spec);

} // namespace rafter
