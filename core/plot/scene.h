#pragma once

#include "core/plot/scenes.h"

#include <cstdint>
#include <functional>
#include <limits>

// What the views build and the painters draw. Positions are in data coordinates, text is plain.
namespace rafter {

struct Xy {
    double x = 0;
    double y = 0;
};

// A colour that the theme resolves. The first `seriesInkCount` values tell series apart.
enum class Ink : std::uint8_t {
    Blue,
    Vermilion,
    Green,
    Pink,
    Amber,
    Sky,
    Indigo,
    Olive,
    Wine,
    Slate,
    Teal,
    Purple,
    Brown,
    Rose,
    Text,
    Muted,
    Warning,
};
constexpr int seriesInkCount = 14;

enum class MarkerShape : std::uint8_t {
    Circle,
    Square,
    Triangle,
    Diamond,
    DownTriangle,
    Cross,
    Star,
    Saltire,
    Pentagon,
    RightTriangle,
};
constexpr int shapeCount = 10;

enum class Dash { Solid, Dashed, Dotted };
enum class Scale { Linear, Log, Log2, Category };
enum class TickUnit { Plain, Seconds, Bytes, Ratio };

struct Axis {
    std::string title;
    std::string field; // its column in the plotted data
    Scale scale = Scale::Log;
    TickUnit unit = TickUnit::Plain;
    double divisor = 1; // of plain tick labels: 1e12 under a title that says TFLOP/s
    double low = 1;     // the fitted range
    double high = 10;
    std::vector<std::string> categories; // at 0, -1, -2 and so on, so that the first is on top

    bool isLogarithmic() const { return scale == Scale::Log || scale == Scale::Log2; }
};

struct MarkerStyle {
    Ink ink = Ink::Blue;
    MarkerShape shape = MarkerShape::Circle;
    bool hollow = false;  // predicted
    bool flagged = false; // above its roof
    bool dimmed = false;
    bool imported = false; // another tool's time
    bool disturbed = false;
    std::uint8_t tail = 0;        // a stroke that tells a recipe's variants apart; 0 for none
    std::uint8_t sizeEighths = 8; // of the usual radius
    auto operator<=>(const MarkerStyle&) const = default;
};

// How far a measured point's samples or rounds scatter.
struct Whisker {
    Xy low;
    Xy high;
};

struct Marker {
    Xy at;
    std::uint32_t row = 0;
    std::uint32_t series = 0; // into Scene::seriesNames
    MarkerStyle style;
    std::optional<Whisker> whisker;
};

struct MarkerLabel {
    std::size_t marker = 0;
    std::string text;
    // When there are very many labels, few are ever drawn. They then hold their workload, and the
    // text is made on demand.
    const Workload* workload = nullptr;
    std::optional<Xy> pinnedAt; // in pixels from the marker

    std::string shownText() const;
};

constexpr std::size_t mostLinksInView = 120;

enum class LinkKind { Arrow, Dotted, Plain };

struct Link {
    std::size_t from = 0; // markers
    std::size_t to = 0;
    LinkKind kind = LinkKind::Arrow;
    std::string tag; // shown while either end is hovered or selected
    // Another link shows the same case, so this one is drawn only on hover or selection.
    bool repeat = false;
};

// A level line that runs to the right edge may have its label in a column there.
enum class LabelEnd { First, Last, Column };

struct Curve {
    std::vector<Xy> points;
    Ink ink = Ink::Text;
    double width = 1.5;
    Dash dash = Dash::Solid;
    double opacity = 1;
    std::string label; // written along the line
    LabelEnd labelEnd = LabelEnd::Last;
    std::string shortLabel; // where the label finds no room
};

struct Area {
    std::vector<Xy> outline;
    Ink ink = Ink::Blue;
    double opacity = 0.16;
};

struct Bar {
    Xy low;
    Xy high;
    Ink ink = Ink::Blue;
    bool hollow = false;
    std::string label;  // written inside, where it fits
    std::string figure; // after the label, which is shortened first
    bool dimmed = false;
    std::optional<std::size_t> row; // it is outlined while that is selected
};

// A marker that is not a row: the sum over a model's layers, or the end of a curve.
struct Total {
    Xy at;
    MarkerStyle style;
    std::optional<Whisker> whisker;
};

// A range of x, marked in a lane along the panel's lower edge.
struct Strip {
    double first = 0;
    double last = 0;
    int lane = 0;
    Ink ink = Ink::Blue;
    bool pale = false;
};

enum class Anchor { Dot, TextToRight, TextNearby, TextInCell };

struct Annotation {
    Xy at;
    std::string text;
    Ink ink = Ink::Muted;
    Anchor anchor = Anchor::Dot;
};

// Speed-ups in steps. Cell (i, j) lies between edges i and i + 1, and j and j + 1.
struct HeatMap {
    static constexpr int noLevel = -1;

    std::vector<double> xEdges;
    std::vector<double> yEdges;
    std::vector<int> levels; // x varies fastest
};

// The speed-ups at which a heat map's level changes.
const std::vector<double>& heatSteps();

// What the pointer finds where there is no marker.
struct Probe {
    std::vector<std::string> lines; // the first is the heading
    std::optional<Xy> at;
    std::optional<Workload> request;                 // a double click adds it
    std::optional<std::size_t> row;                  // a click selects it
    std::optional<std::pair<double, double>> xRange; // a click zooms to it
};

struct Panel {
    std::string title;
    std::optional<HeatMap> heatMap;
    std::vector<Area> areas;
    std::vector<Bar> bars;
    std::vector<Strip> strips;
    std::vector<Curve> curves;
    std::vector<Link> links;
    std::vector<Marker> markers;     // later ones on top
    std::vector<MarkerLabel> labels; // most wanted first; those that find no room are left out
    std::vector<Total> totals;
    std::vector<Annotation> annotations;
    std::function<std::optional<Probe>(Xy)> probe;
};

enum class Swatch { None, Marker, Line, MarkedLine, Arrow, Box, Band, Strip };

struct LegendEntry {
    std::string text;
    Swatch swatch = Swatch::Marker;
    MarkerStyle style;
    Dash dash = Dash::Solid;
    std::optional<FacetValue> filtersBy; // a click on the entry filters by this
    bool hidden = false;                 // the filter hides it, so exports leave it out
};

// One line of the plotted data, for what is not a marker.
struct PlottedRecord {
    std::string kind; // "roof", "ridge", "curve", "cell", "stage", "bin", "range"
    std::string series;
    std::string name;
    std::string device;
    std::string source; // "measured", "imported", "estimate", "bound", "datasheet"
    std::optional<double> x;
    std::optional<double> y;
    std::optional<double> value;
    std::optional<double> low;
    std::optional<double> high;
    bool disturbed = false;
};

struct Scene {
    std::string name; // of the view, for file names
    std::string title;
    std::string subtitle;
    std::vector<std::string> findings; // under the panels
    std::vector<std::string> notes;    // the small print under those
    std::string hint;                  // tells the user how to fill a scene without panels
    Axis x;                            // the panels share their axes
    Axis y;
    std::vector<Panel> panels;
    bool stacksPanels = false; // one below the other, where they would lie side by side
    bool showsLegend = true;
    bool showsNotes = true; // and findings
    std::vector<LegendEntry> legend;
    std::vector<std::string> seriesNames;
    std::vector<PlottedRecord> records;
    SharedRows rows;

    bool isEmpty() const { return panels.empty(); }
    Viewport fitted() const { return {x.low, x.high, y.low, y.high}; }
};

inline Scene emptyScene(std::string hint) {
    return {.hint = std::move(hint)};
}

} // namespace rafter
