#include "core/analysis/sweep.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plot/scene.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/contour.h"
#include "core/plot/views/relations.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"
#include "core/plot/views/subject.h"

#include <fmt/format.h>

namespace rafter {
namespace {

constexpr std::size_t mostPayoffPanels = 6;
constexpr std::size_t payoffCells = 256;

// The subject in the recipe whose payoff is mapped.
std::optional<Workload> payoffWorkload(const Workload& shape, const std::vector<Row>& rows,
                                       const Device& device, const FigureSpec& spec) {
    if (spec.recipe)
        return withRecipe(shape, *spec.recipe);
    if (shape.recipe && shape.recipe->isQuantized())
        return shape;
    for (const Row& row : rows) {
        if (row.workload.isProduct() && row.workload.recipe->isQuantized() &&
            isSameShape(row.workload, shape))
            return row.workload;
    }
    const std::optional<Recipe> usual = usualQuantizedRecipe(shape, device);
    return usual ? std::optional(withRecipe(shape, *usual)) : std::nullopt;
}

std::size_t nearestInLog(const std::vector<std::int64_t>& values, double target) {
    const auto distance = [&](std::int64_t value) {
        return std::abs(std::log(static_cast<double>(value) / target));
    };
    return static_cast<std::size_t>(std::ranges::min_element(values, {}, distance) -
                                    values.begin());
}

std::function<std::optional<Probe>(Xy)> payoffProbe(PayoffMap map, Workload shape) {
    shape.name.clear();
    shape.count = 1;
    return [map = std::move(map), shape = std::move(shape)](Xy at) -> std::optional<Probe> {
        const std::size_t column = nearestInLog(map.x.values, at.x);
        const std::size_t row = nearestInLog(map.y.values, at.y);
        const std::optional<Speedup>& cell = map.at(column, row);
        std::optional<Workload> request =
            withDimension(shape, map.x.dimension, map.x.values[column]);
        if (request)
            request = withDimension(*request, map.y.dimension, map.y.values[row]);
        if (!cell || !request)
            return std::nullopt;
        const Xy snapped{static_cast<double>(map.x.values[column]),
                         static_cast<double>(map.y.values[row])};
        return Probe{
            {fmt::format("{} = {}, {} = {}", map.x.dimension, formatCount(snapped.x),
                         map.y.dimension, formatCount(snapped.y)),
             fmt::format("Estimated {} ({} to {}): {}", formatRatio(cell->value),
                         formatRatio(cell->low), formatRatio(cell->high), nameOf(cell->verdict)),
             "Double-click to add this shape"},
            snapped,
            std::move(request)};
    };
}

Panel payoffPanel(Scene& scene, PayoffMap map, const Workload& shape, const Device& device) {
    ValueGrid grid{{map.x.values.begin(), map.x.values.end()},
                   {map.y.values.begin(), map.y.values.end()}};
    for (std::size_t index = 0; index < map.cells.size(); ++index) {
        const std::optional<Speedup>& cell = map.cells[index];
        grid.values.push_back(cell ? cell->value : std::nan(""));
        if (cell)
            scene.records.push_back({"cell", scene.seriesNames.front(), "", device.id, "estimate",
                                     grid.xs[index % grid.xs.size()],
                                     grid.ys[index / grid.xs.size()], cell->value, cell->low,
                                     cell->high});
    }
    Panel panel{.title = fullName(device), .heatMap = heatMapOf(grid, payoffCells)};
    for (std::vector<Xy>& line : contourLines(grid, gainThreshold))
        panel.curves.push_back({std::move(line), Ink::Text, 1.4});
    panel.probe = payoffProbe(std::move(map), shape);
    return panel;
}

// The session's own cases that lie in the map's plane.
void addPayoffMarkers(Panel& panel, const std::vector<Row>& rows, const Workload& shape,
                      const Device& device, const std::vector<std::string>& dimensions) {
    const std::string variant = variantLabel(shape);
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        if (!row.device || row.device->id != device.id || row.workload.recipe != shape.recipe ||
            !hasPlottableTime(row) || variantLabel(row.workload) != variant ||
            !isSameShape(row.workload, shape, dimensions))
            continue;
        panel.markers.push_back({{static_cast<double>(dimensionValue(row.workload, dimensions[0])),
                                  static_cast<double>(dimensionValue(row.workload, dimensions[1]))},
                                 static_cast<std::uint32_t>(index),
                                 0,
                                 styleFor(row, {Ink::Text})});
    }
    panel.labels = labelsFor(rows, panel.markers, everyMarker(panel.markers));
    // The axes already give an unnamed case's shape.
    std::erase_if(panel.labels, [&](const MarkerLabel& label) {
        return rows[panel.markers[label.marker].row].workload.name.empty();
    });
}

} // namespace

Scene payoffScene(const std::vector<Row>& rows, const FigureSpec& spec) {
    const std::optional<Workload> subject = spec.subject ? spec.subject : heaviestWorkload(rows);
    auto devices = devicesOf(rows, spec.devices);
    if (!subject || !subject->isProduct() || devices.empty())
        return emptyScene("Add or select a GEMM or a convolution, and pick a device, to map the "
                          "shapes at which quantizing it pays.");
    const std::optional<Workload> shape = payoffWorkload(*subject, rows, *devices.front(), spec);
    if (!shape)
        return emptyScene(fullName(*devices.front()) +
                          " runs neither fp8 nor int8. Pick another recipe or device.");

    const auto [x, y] = twoDimensions(*shape, spec);
    if (x == y)
        throw InputError(
            fmt::format("the payoff view needs two different dimensions, not {} twice", x));
    const SweepAxis xAxis = defaultAxis(*shape, x);
    const SweepAxis yAxis = defaultAxis(*shape, y);
    Scene scene{.seriesNames = {variantLabel(*shape)}};
    std::set<Basis> bases;
    std::set<std::string> baselines;
    devices.resize(std::min(devices.size(), mostPayoffPanels));
    for (const auto& device : devices) {
        PayoffMap map = payoffMap(*shape, device, xAxis, yAxis, spec.analysis);
        if (std::ranges::none_of(map.cells, [](const auto& cell) { return cell.has_value(); }) ||
            std::min(xAxis.values.size(), yAxis.values.size()) < 2) {
            scene.notes.push_back(fmt::format("No speed-up of {} can be estimated on {}.",
                                              scene.seriesNames.front(), shortName(*device)));
            continue;
        }
        bases.insert(map.basis);
        baselines.insert(spec.analysis.baselineOn(*device).name);
        scene.panels.push_back(payoffPanel(scene, std::move(map), *shape, *device));
        addPayoffMarkers(scene.panels.back(), rows, *shape, *device, {x, y});
    }
    if (scene.isEmpty())
        return emptyScene(scene.notes.front() + " Pick another recipe or device.");

    scene.title = fmt::format("Where {} pays against {}", scene.seriesNames.front(),
                              joinText({baselines.begin(), baselines.end()}, " or "));
    scene.subtitle = "Estimated speed-up of " + shapeWords(*shape, {x, y});
    if (shape->recipe->quantizesActivations() && shape->quantize != QuantizeMode::None)
        scene.subtitle += ", with the cost of quantizing";
    scene.legend.push_back(
        {"break-even (" + formatRatio(gainThreshold) + ")", Swatch::Line, {Ink::Text}});
    if (std::ranges::any_of(scene.panels, [](const Panel& one) { return !one.markers.empty(); }))
        scene.legend.push_back({"your shapes", Swatch::Marker, {.ink = Ink::Text, .hollow = true}});
    explainMarkers(scene);
    if (const auto note = basisNote(bases))
        scene.notes.push_back(*note);
    // The margin keeps markers on the map's edge in view.
    const auto extentOf = [](const SweepAxis& axis) {
        const auto low = static_cast<double>(axis.values.front());
        const auto high = static_cast<double>(axis.values.back());
        const double margin = std::pow(high / low, 0.02);
        return Extent{low / margin, high * margin};
    };
    scene.x = dimensionAxis(*shape, x, extentOf(xAxis));
    scene.y = dimensionAxis(*shape, y, extentOf(yAxis));
    return scene;
}

} // namespace rafter
