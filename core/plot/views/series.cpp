#include "core/plot/views/series.h"

#include "core/base/text.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/row_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace rafter {
namespace {

constexpr std::size_t mostLegendSeries = 14;

std::string originOf(const Row& row, ColourBy colourBy) {
    if (!row.run || !row.result)
        return colourBy == ColourBy::Run ? "predicted" : "";
    if (colourBy == ColourBy::Run)
        return fmt::format("run {}", row.run->id);
    if (row.isImported())
        return row.result->provider.empty() ? "imported" : elided(row.result->provider, 24);
    return row.hasRivals && row.workload.provider.empty() ? elided(row.result->provider, 24) : "";
}

std::vector<Row> oneOfEachKind(const std::vector<Row>& rows, const FigureSpec& spec) {
    std::vector<Row> samples;
    for (const std::size_t row : spec.index->firstOfEachKind())
        samples.push_back(rows[row]);
    return samples;
}

} // namespace

std::vector<std::shared_ptr<const Device>> devicesOf(const std::vector<Row>& rows,
                                                     const std::vector<Device>& more) {
    std::vector<std::shared_ptr<const Device>> devices;
    const auto isNew = [&](const Device& device) {
        return std::ranges::none_of(devices,
                                    [&](const auto& known) { return known->id == device.id; });
    };
    for (const Row& row : rows) {
        if (row.device && isNew(*row.device))
            devices.push_back(row.device);
    }
    for (const Device& device : more) {
        if (isNew(device))
            devices.push_back(std::make_shared<const Device>(device));
    }
    return devices;
}

std::vector<std::shared_ptr<const Device>> shownDevicesOf(const std::vector<Row>& rows,
                                                          const FigureSpec& spec) {
    auto devices = devicesOf(oneOfEachKind(rows, spec), spec.devices);
    std::erase_if(
        devices, [&](const auto& device) { return !spec.filter[Facet::Device].shows(device->id); });
    return devices;
}

std::vector<PanelRows> panelRowsOf(const std::vector<Row>& rows,
                                   const std::vector<std::size_t>& shown,
                                   const std::vector<std::shared_ptr<const Device>>& devices,
                                   const FigureSpec& spec) {
    if (spec.overlaysDevices() || devices.empty())
        return {{"", devices, shown}};
    std::vector<PanelRows> panels;
    panels.reserve(devices.size() + 1);
    for (const auto& device : devices)
        panels.push_back({fullName(*device), {device}});
    panels.push_back({"No known device"});
    for (const std::size_t index : shown) {
        const Row& alike = rows[spec.index->firstOfEachKind()[spec.index->kindOf(index)]];
        const auto own = std::ranges::find_if(devices, [&](const auto& device) {
            return alike.device && alike.device->id == device->id;
        });
        panels[own - devices.begin()].rows.push_back(index);
    }
    if (panels.back().rows.empty())
        panels.pop_back();
    if (panels.size() == 1)
        panels.front().title.clear();
    return panels;
}

bool hasPlottableTime(const Row& row) {
    return isPlottable(row.bestSeconds().value_or(0));
}

bool isAboveRoof(const Row& row) {
    return row.fractionOfRoof().value_or(0) > 1;
}

MarkerStyle styleFor(const Row& row, MarkerStyle style) {
    style.hollow = !row.measuredSeconds();
    style.flagged = isAboveRoof(row);
    style.imported = row.isImported() && !style.hollow;
    style.disturbed = row.isDisturbed();
    return style;
}

std::optional<Whisker> whiskerOf(const Row& row, Xy at) {
    if (!row.cleanSeconds() || row.result->timing->scatter() == 0)
        return std::nullopt;
    const double reach = 1 + row.result->timing->scatter() / 2;
    return Whisker{{at.x, at.y / reach}, {at.x, at.y * reach}};
}

SeriesSet::SeriesSet(const std::vector<Row>& rows, const std::vector<std::size_t>& drawable,
                     const FigureSpec& spec)
    : m_rows(rows), m_spec(spec), m_colourBy(spec.colourBy), m_seriesOfRow(rows.size()) {
    const std::vector<Row> samples = oneOfEachKind(rows, spec);
    for (const auto& device : devicesOf(samples, spec.devices))
        m_deviceIds.push_back(device->id);
    if (m_colourBy == ColourBy::Auto) // rival providers would otherwise look alike
        m_colourBy =
            std::ranges::any_of(samples, &Row::hasRivals) ? ColourBy::Provider : ColourBy::Recipe;

    std::map<std::array<std::uint32_t, 5>, std::uint32_t> known;
    const RowIndex& index = *spec.index;
    std::vector<std::uint32_t> seriesOfKind(samples.size());
    for (const std::size_t row : index.firstOfEachKind(drawable)) {
        const auto [entry, isNew] = known.try_emplace(
            {index.valueIndex(Facet::Device, row), index.valueIndex(Facet::Recipe, row),
             index.valueIndex(Facet::Provider, row), index.valueIndex(Facet::Run, row),
             rows[row].hasRivals},
            m_series.size());
        if (isNew)
            m_series.push_back({.firstRow = row});
        Series& series = m_series[seriesOfKind[index.kindOf(row)] = entry->second];
        series.isTimed = series.isTimed || rows[row].measuredSeconds();
    }
    for (const std::size_t row : drawable) {
        Series& series = m_series[m_seriesOfRow[row] = seriesOfKind[index.kindOf(row)]];
        series.isShown = series.isShown || !spec.hides(row);
        if (!spec.hides(row))
            m_shown.push_back(row);
    }
    nameAndStyle();
    // Those of one name, such as a recipe's estimated and measured rows, lie on one trail.
    std::map<std::string, std::uint32_t> firstOfName;
    std::vector<std::uint32_t> merged;
    merged.reserve(m_series.size());
    for (const Series& series : m_series)
        merged.push_back(firstOfName.try_emplace(series.name, merged.size()).first->second);
    for (const std::size_t row : m_shown)
        m_seriesOfRow[row] = merged[m_seriesOfRow[row]];
}

Facet SeriesSet::colourFacet() const {
    return fromName<Facet>(nameOf(m_colourBy)).value();
}

void SeriesSet::nameAndStyle() {
    const auto originOfSeries = [&](const Series& series) {
        return originOf(m_rows[series.firstRow], m_colourBy);
    };
    const bool originsDiffer = std::ranges::any_of(m_series, [&](const Series& series) {
        return originOfSeries(series) != originOfSeries(m_series.front());
    });
    VariantStyles variants;
    for (Series& series : m_series) {
        const Row& first = m_rows[series.firstRow];
        series.name = variantLabel(first.workload);
        if (m_deviceIds.size() > 1 && first.device)
            series.name = shortName(*first.device) + " " + series.name;
        if (const std::string origin = originOfSeries(series);
            !origin.empty() && (originsDiffer || m_colourBy == ColourBy::Run))
            series.name += ", " + origin;
        series.style = variants.of(first.workload);
        if (m_colourBy == ColourBy::Device)
            series.style.ink = deviceInk(first.device ? first.device->id : "");
        else if (m_colourBy != ColourBy::Recipe)
            series.style.ink = nthInk(m_spec.index->valueIndex(colourFacet(), series.firstRow));
    }
}

Ink SeriesSet::deviceInk(const std::string& id) const {
    return nthInk(
        static_cast<std::size_t>(std::ranges::find(m_deviceIds, id) - m_deviceIds.begin()));
}

Marker SeriesSet::marker(std::size_t row, Xy at) const {
    MarkerStyle style = styleFor(m_rows[row], m_series[m_seriesOfRow[row]].style);
    style.dimmed = m_spec.dims(row);
    return {at, static_cast<std::uint32_t>(row), m_seriesOfRow[row], style,
            whiskerOf(m_rows[row], at)};
}

// A value that is hidden keeps its place, where a click brings it back.
void SeriesSet::addKeys(Scene& scene, Facet facet) const {
    std::map<std::uint32_t, LegendEntry> keys;
    for (const Series& series : m_series) {
        const std::uint32_t position = m_spec.index->valueIndex(facet, series.firstRow);
        const std::string& value = m_spec.index->values(facet)[position];
        const bool isHidden = !m_spec.filter[facet].shows(value);
        if (!series.isShown && !isHidden)
            continue;
        LegendEntry key{.text = facetText(m_rows[series.firstRow], facet),
                        .swatch = facet == Facet::Recipe ? Swatch::Marker : Swatch::Box,
                        .style = series.style,
                        .filtersBy = FacetValue{facet, value},
                        .hidden = isHidden};
        if (facet != colourFacet())
            key.style.ink = Ink::Text;
        key.style.hollow = facet == Facet::Recipe;
        keys.try_emplace(position, key).first->second.style.hollow &= !series.isTimed;
    }
    std::size_t count = 0;
    for (const auto& [position, key] : keys) {
        if (++count <= mostLegendSeries)
            scene.legend.push_back(key);
    }
    if (count > mostLegendSeries)
        scene.legend.push_back(
            {fmt::format("and {} more", count - mostLegendSeries), Swatch::None, {Ink::Muted}});
}

void SeriesSet::describeIn(Scene& scene) const {
    for (const Series& series : m_series)
        scene.seriesNames.push_back(series.name);
    if (m_colourBy != ColourBy::Recipe)
        addKeys(scene, colourFacet());
    addKeys(scene, Facet::Recipe);
    std::set<std::string> sources;
    for (const std::size_t row : m_spec.index->firstOfEachKind(m_shown)) {
        if (!m_rows[row].measuredSeconds())
            sources.insert(predictionSource(m_rows[row]));
    }
    explainMarkers(scene);
    if (!sources.empty())
        scene.legend.push_back(
            {"hollow: " + joinText({sources.rbegin(), sources.rend()}, ", else "),
             Swatch::Marker,
             {.ink = Ink::Muted, .hollow = true}});
}

void explainMarkers(Scene& scene) {
    bool solid = false;
    MarkerStyle any;
    const auto note = [&](const MarkerStyle& style) {
        solid = solid || !(style.hollow || style.imported || style.disturbed);
        any.imported = any.imported || style.imported;
        any.disturbed = any.disturbed || style.disturbed;
        any.flagged = any.flagged || style.flagged;
    };
    for (const Panel& panel : scene.panels) {
        std::ranges::for_each(panel.totals, note, &Total::style);
        std::ranges::for_each(panel.markers, note, &Marker::style);
    }
    if (solid)
        scene.legend.push_back({measuredKeyText, Swatch::Marker, {Ink::Muted}});
    if (any.imported)
        scene.legend.push_back({"imported", Swatch::Marker, {.ink = Ink::Muted, .imported = true}});
    if (any.disturbed)
        scene.legend.push_back(
            {"disturbed", Swatch::Marker, {.ink = Ink::Muted, .disturbed = true}});
    if (any.flagged)
        scene.legend.push_back(
            {"above its roof", Swatch::Marker, {.ink = Ink::Muted, .flagged = true}});
}

void keepHiddenKeys(std::vector<LegendEntry>& legend, const FigureSpec& spec) {
    if (legend.empty() || !legend.front().filtersBy)
        return;
    const Facet facet = legend.front().filtersBy->facet;
    const Names& values = spec.index->values(facet);
    for (const std::string& value : values) {
        if (!spec.filter[facet].shows(value) && !value.empty())
            legend.push_back({value,
                              Swatch::MarkedLine,
                              {Ink::Muted},
                              Dash::Solid,
                              FacetValue{facet, value},
                              true});
    }
    std::ranges::stable_sort(legend, {}, [&](const LegendEntry& key) {
        return key.filtersBy ? std::ranges::find(values, key.filtersBy->value) : values.end();
    });
}

void sizeByShare(Scene& scene, const SiftedRows& sifted) {
    float largest = 0;
    for (const Panel& panel : scene.panels) {
        for (const Marker& marker : panel.markers)
            largest = std::max(largest, sifted.shares[marker.row]);
    }
    if (largest == 0)
        return;
    constexpr double smallestEighths = 5;
    constexpr double largestEighths = 19;
    for (Panel& panel : scene.panels) {
        for (Marker& marker : panel.markers) {
            if (const float share = sifted.shares[marker.row]; share > 0)
                marker.style.sizeEighths = static_cast<std::uint8_t>(
                    std::max(smallestEighths, largestEighths * std::sqrt(share / largest)));
        }
    }
    scene.legend.push_back({"area: share of the time", Swatch::None, {Ink::Muted}});
}

void orderMarkers(std::vector<Marker>& markers, const FigureSpec& spec) {
    const auto depth = [&](const Marker& marker) {
        return std::pair(marker.style.dimmed   ? 0
                         : marker.style.hollow ? 1
                                               : 2,
                         spec.isForScripts ? 0 : -spec.sifted->shares[marker.row]);
    };
    if (!std::ranges::is_sorted(markers, {}, depth))
        std::ranges::stable_sort(markers, {}, depth);
}

} // namespace rafter
