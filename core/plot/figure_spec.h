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
    std::string layer; // labelOf() the workload, to find its row quickly
    double right = 0;
    double down = 0;

    bool operator==(const PinnedLabel&) const = default;
};

// What to draw. Whatever is left empty is chosen from the rows.
struct FigureSpec {
    ViewKind view = ViewKind::Roofline;
    AnalysisOptions analysis;
    std::vector<Device> devices;        // their roofs are drawn even if no row is on them
    RowFilter filter;                   // its search dims points, and the rest of it hides them
    ColourBy colourBy = ColourBy::Auto; // when colouring by device, all share one panel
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

    // Lists the plotted numbers as for a single panel, in the order of the rows.
    bool isForScripts = false;
    bool showsLegend = true;
    bool showsNotes = true;
    std::map<std::string, PinnedLabel> pinnedLabels; // by rowKeyOf()
    // Arrows lead from this run's times to the latest ones. 0 for none.
    std::int64_t baselineRun = 0;

    // The rows' index and the filter's result. They are computed if missing, so views can rely on
    // both.
    std::shared_ptr<const RowIndex> index;
    std::shared_ptr<const SiftedRows> sifted;

    bool overlaysDevices() const { return colourBy == ColourBy::Device || isForScripts; }
    bool hides(std::size_t row) const { return sifted->visibility[row] == Visibility::Hidden; }
    bool dims(std::size_t row) const { return sifted->visibility[row] != Visibility::Shown; }
};

// A key for the row that stays the same when its session is reopened, and when it is measured.
std::string rowKeyOf(const Row& row);

// The rows that a view draws from, and the spec with its index. A view of one subject gets only the
// rows that pass the filter, so their positions do not match the index.
struct ViewRows {
    SharedRows rows;
    FigureSpec spec;
    std::vector<std::size_t> origins; // each row's index among all rows; empty if none is left out
};
ViewRows viewRowsOf(SharedRows rows, FigureSpec spec);

} // namespace rafter
