#pragma once

#include "core/analysis/rows.h"
#include "core/filter/row_index.h"
#include "core/plot/views.h"

#include <map>
#include <set>

namespace rafter {

// Rows never change once shared, so scenes can be built from them on any thread.
using SharedRows = std::shared_ptr<const std::vector<Row>>;

enum class ColourBy { Auto, Recipe, Device, Run, Provider };
enum class SweepMetric { Speedup, Time, Rate };
enum class Theme { Light, Dark };

template <>
inline const Names enumNames<ColourBy> = {"auto", "recipe", "device", "run", "provider"};
template <>
inline const Names enumNames<SweepMetric> = {"speedup", "time", "rate"};
template <>
inline const Names enumNames<Theme> = {"light", "dark"};

struct RooflineSpec {
    // By roof name. A roof in neither set is drawn if a plotted row runs under it.
    std::set<std::string> shownRoofs;
    std::set<std::string> hiddenRoofs;
    bool datasheetRoofs = true;
    bool measuredRoofs = true;
    bool labels = true;
    bool arrows = true;
    bool trails = true;
};

// A label that stays, this many pixels from its point.
struct PinnedLabel {
    std::string layer; // labelOf() its workload, by which its row is found quickly
    double right = 0;
    double down = 0;

    bool operator==(const PinnedLabel&) const = default;
};

// What to draw. Whatever is left empty is chosen from the rows.
struct FigureSpec {
    ViewKind view = ViewKind::Roofline;
    AnalysisOptions analysis;
    std::vector<Device> devices;        // whose roofs to draw although no row is on them
    RowFilter filter;                   // its search dims points, and the rest of it hides them
    ColourBy colourBy = ColourBy::Auto; // by device, devices share one panel
    // If set, colouring by run also shows the results that later runs have replaced. The serving
    // view draws its question.
    std::shared_ptr<const SessionData> session;
    RooflineSpec roofline;

    // Payoff, sweep and breakdown vary one workload's dimensions or recipe.
    std::optional<Workload> subject;
    std::string xDimension; // a word such as "m"
    std::string yDimension;
    std::optional<Recipe> recipe;
    SweepMetric metric = SweepMetric::Speedup;

    bool isForScripts = false; // its numbers are listed as one panel has them, in the rows' order
    bool showsLegend = true;
    bool showsNotes = true;
    std::map<std::string, PinnedLabel> pinnedLabels; // by rowKeyOf()
    std::int64_t baselineRun = 0; // arrows lead from its times to the latest; 0 for none

    // Of the rows, and worked out if they are missing. Views can rely on both.
    std::shared_ptr<const RowIndex> index;
    std::shared_ptr<const SiftedRows> sifted;

    bool overlaysDevices() const { return colourBy == ColourBy::Device || isForScripts; }
    bool hides(std::size_t row) const { return sifted->visibility[row] == Visibility::Hidden; }
    bool dims(std::size_t row) const { return sifted->visibility[row] != Visibility::Shown; }
};

// The same for a row whenever its session is opened, and whether or not it has been measured.
std::string rowKeyOf(const Row& row);

// The rows that a view draws from, and the spec with its index. A view of one subject gets only
// those that pass the filter, and so must not look them up in the index.
struct ViewRows {
    SharedRows rows;
    FigureSpec spec;
    std::vector<std::size_t> origins; // the place of each among all; empty if they are all
};
ViewRows viewRowsOf(SharedRows rows, FigureSpec spec);

} // namespace rafter
