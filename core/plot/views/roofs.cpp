#include "core/plot/views/roofs.h"

#include "core/base/units.h"
#include "core/plot/views/row_text.h"

#include <fmt/format.h>

namespace rafter {
namespace {

const Roof* roofOverRow(const Row& row) {
    return row.device && row.workload.recipe && hasPlottableTime(row)
               ? computeRoofFor(*row.device, row.workload)
               : nullptr;
}

double fastestOf(const std::vector<RoofLine>& lines) {
    double fastest = 0;
    for (const RoofLine& line : lines)
        fastest = std::max(fastest, line.roof().perSecond);
    return fastest;
}

std::string ridgeText(double intensity) {
    return intensity < 100 ? fmt::format("{:.3g}", intensity) : formatCount(intensity);
}

// Draws one device's roofs.
struct RoofDrawing {
    Scene& scene;
    Panel& panel;
    const Device& device;
    std::string prefix; // the device's name, where there are several
    std::optional<Ink> deviceInk;
    std::map<std::string, Ink> inkOfRoof;
    Extent& intensity;
    Extent& rate;
    bool namesRidges; // those of many devices would hide the points

    void record(const RoofLine& line) const {
        for (const Roof* roof : line.roofs)
            scene.records.push_back({.kind = nameOf(roof->kind) + "-roof",
                                     .name = roof->name,
                                     .device = device.id,
                                     .source = nameOf(roof->origin),
                                     .value = roof->perSecond});
    }

    void addMemory(const RoofLine& line, double peak) const {
        const double bandwidth = line.roof().perSecond;
        const bool cache = line.roof().name != "dram";
        const double end = peak > 0 ? peak / bandwidth : farAbove;
        panel.curves.push_back(
            {.points = {{farBelow, farBelow * bandwidth}, {end, end * bandwidth}},
             .ink = deviceInk.value_or(cache ? Ink::Muted : Ink::Text),
             .width = cache ? 1.0 : 1.8,
             .dash = line.dash,
             .opacity = cache ? 0.65 : 1,
             .label = prefix + line.label,
             .labelEnd = LabelEnd::First,
             .shortLabel = prefix + line.names});
        record(line);
        if (line.roof().name == linkRoof)
            return;
        if (peak > 0)
            intensity.include(end / (cache ? 2.5 : 12));
        else if (!cache)
            rate.include(bandwidth);
    }

    void addRidge(const RoofLine& line, const Roof& dram, Ink ink) const {
        const Xy ridge{line.roof().perSecond / dram.perSecond, line.roof().perSecond};
        intensity.include(ridge.x * 7);
        scene.records.push_back({.kind = "ridge",
                                 .name = line.roof().name,
                                 .device = device.id,
                                 .source = nameOf(line.roof().origin),
                                 .x = ridge.x,
                                 .y = ridge.y});
        panel.annotations.push_back({ridge});
        if (namesRidges && line.dash == Dash::Solid)
            panel.curves.push_back({.points = {{ridge.x, farBelow}, ridge},
                                    .ink = ink,
                                    .width = 1,
                                    .dash = Dash::Dotted,
                                    .opacity = 0.7,
                                    .label = "ridge " + ridgeText(ridge.x),
                                    .labelEnd = LabelEnd::First});
    }

    void addCompute(const RoofLine& line, const std::vector<RoofLine>& memory) const {
        const double peak = line.roof().perSecond;
        Ink ink = deviceInk.value_or(Ink::Text);
        for (const Roof* roof : line.roofs) {
            if (inkOfRoof.contains(roof->name))
                ink = inkOfRoof.at(roof->name);
        }
        // The ridge pairs like with like: a measured peak with the measured bandwidth.
        const Roof* dram = nullptr;
        for (const RoofLine& level : memory) {
            if (level.roof().name == "dram" && (!dram || level.roof().origin == line.roof().origin))
                dram = &level.roof();
        }
        const double fastest = fastestOf(memory);
        const double start = memory.empty() ? farBelow : peak / fastest;
        const double corner = dram ? peak / dram->perSecond : start;
        // Left of the ridge, only data in a cache can reach the peak.
        if (start < corner)
            panel.curves.push_back({{{start, peak}, {corner, peak}}, ink, 1.0, line.dash, 0.65});
        panel.curves.push_back({{{corner, peak}, {farAbove, peak}},
                                ink,
                                1.8,
                                line.dash,
                                1,
                                prefix + line.label,
                                LabelEnd::Column,
                                prefix + line.names});
        record(line);
        rate.include(peak * 1.25);
        rate.include(peak / 12);
        if (dram)
            addRidge(line, *dram, ink);
    }
};

} // namespace

std::string levelName(std::string name) {
    if (name == readOnlyRoof)
        return "DRAM, reading only,";
    if (name == linkRoof)
        return "Link";
    std::ranges::transform(name, name.begin(),
                           [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; });
    return name;
}

std::vector<RoofChoice> roofChoices(const std::vector<Row>& rows, const FigureSpec& spec) {
    const auto devices = shownDevicesOf(rows, spec);
    const bool overlays = devices.size() > 1 && spec.overlaysDevices();
    std::set<std::string> used;
    bool profiled = false;
    bool isLinkUsed = false;
    for (const std::size_t index :
         spec.index->firstOfEachKind(spec.sifted->rowsAtLeast(Visibility::Unmatched))) {
        const Row& row = rows[index];
        if (const Roof* roof = roofOverRow(row))
            used.insert(roof->name);
        isLinkUsed = isLinkUsed || row.workload.op() == Operation::AllReduce;
        profiled = profiled || (row.result && row.result->figures.contains(figure::l2Bytes));
    }
    if (used.empty()) {
        used = {"int8", "fp8", "fp4"};
        for (const auto& device : devices)
            used.insert({"fp32", nameOf(baselineRecipe(*device).arithmetic)});
    }
    std::vector<RoofChoice> choices;
    for (const auto& device : devices) {
        for (const Roof& roof : device->roofs) {
            if (std::ranges::find(choices, roof.name, &RoofChoice::name) != choices.end())
                continue;
            const bool usual =
                roof.kind == RoofKind::Compute ? used.contains(roof.name)
                : roof.name == linkRoof
                    ? isLinkUsed
                    : roof.name == "dram" || (roof.name != readOnlyRoof && (!overlays || profiled));
            const bool shown = (usual || spec.roofline.shownRoofs.contains(roof.name)) &&
                               !spec.roofline.hiddenRoofs.contains(roof.name);
            choices.push_back({roof.name, roof.kind, shown});
        }
    }
    std::ranges::stable_sort(choices, {}, &RoofChoice::kind);
    return choices;
}

std::vector<RoofLine> roofLines(const Device& device, RoofKind kind,
                                const std::vector<RoofChoice>& choices, const RooflineSpec& spec) {
    std::vector<const Roof*> shown;
    std::set<RoofOrigin> origins;
    for (const Roof& roof : device.roofs) {
        const auto choice = std::ranges::find(choices, roof.name, &RoofChoice::name);
        if (choice == choices.end() || !choice->shown || !isPlottable(roof.perSecond) ||
            !(roof.origin == RoofOrigin::Measured ? spec.measuredRoofs : spec.datasheetRoofs))
            continue;
        origins.insert(roof.origin);
        if (roof.kind == kind)
            shown.push_back(&roof);
    }
    std::vector<RoofLine> lines;
    for (const Roof* roof : shown) {
        const auto same = std::ranges::find_if(lines, [&](const RoofLine& line) {
            return line.roof().perSecond == roof->perSecond && line.roof().origin == roof->origin;
        });
        RoofLine& line = same == lines.end() ? lines.emplace_back() : *same;
        line.label += (line.roofs.empty() ? "" : ", ") +
                      (kind == RoofKind::Memory ? levelName(roof->name) : roof->name);
        line.roofs.push_back(roof);
    }
    for (RoofLine& line : lines) {
        const Roof& roof = line.roof();
        line.names = line.label;
        line.label += " " + formatQuantity(roof.perSecond, rateUnit(roof));
        if (roof.movement() > steadyRoofMovement)
            line.label += fmt::format(" (moves {:.0f}%)", 100 * roof.movement());
        if (origins.size() > 1) {
            line.label += " " + nameOf(roof.origin);
            line.dash = roof.origin == RoofOrigin::Measured ? Dash::Dashed : Dash::Solid;
        }
    }
    return lines;
}

void addRoofs(Scene& scene, Panel& panel, const PanelRows& own, const std::vector<Row>& rows,
              const std::vector<RoofChoice>& choices, const FigureSpec& spec,
              const SeriesSet& series, Extent& intensity, Extent& rate) {
    std::map<std::string, Ink> inkOfRoof;
    if (series.colourBy() == ColourBy::Recipe) {
        std::map<std::uint32_t, std::size_t> firstRows;
        for (const std::size_t row : own.rows)
            firstRows.try_emplace(spec.index->valueIndex(Facet::Recipe, row), row);
        for (const auto& [index, row] : firstRows) {
            if (const Roof* roof = roofOverRow(rows[row]); roof && !rows[row].workload.isStream())
                inkOfRoof.emplace(roof->name, styleOfRecipe(rows[row].workload).ink);
        }
    }
    const bool several = own.devices.size() > 1;
    for (const auto& device : own.devices) {
        const RoofDrawing drawing{scene,
                                  panel,
                                  *device,
                                  several ? shortName(*device) + " " : "",
                                  several ? std::optional(series.deviceInk(device->id))
                                          : std::nullopt,
                                  inkOfRoof,
                                  intensity,
                                  rate,
                                  own.devices.size() <= 2};
        const auto compute = roofLines(*device, RoofKind::Compute, choices, spec.roofline);
        const auto memory = roofLines(*device, RoofKind::Memory, choices, spec.roofline);
        for (const RoofLine& line : memory)
            drawing.addMemory(line, fastestOf(compute));
        for (const RoofLine& line : compute)
            drawing.addCompute(line, memory);
    }
    // Labels find their places in this order: the roofs from the top down, and last the ridges.
    std::ranges::stable_sort(panel.curves, {}, [](const Curve& curve) {
        return std::pair(curve.dash == Dash::Dotted && !curve.label.empty(),
                         curve.label.empty() ? -farAbove : -curve.points.back().y);
    });
}

} // namespace rafter
