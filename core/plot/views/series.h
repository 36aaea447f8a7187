#pragma once

#include "core/plot/scene.h"

#include <map>

namespace rafter {

// Gives each recipe its usual colour, or a free one if that is taken.
class RecipeInks {
public:
    Ink of(const std::string& name);

private:
    std::map<std::string, Ink> m_inks;
};

Ink nthInk(std::size_t index);
MarkerShape nthShape(std::size_t index);

// The rows' devices in order of appearance, then those of `more` that no row is on.
std::vector<std::shared_ptr<const Device>> devicesOf(const std::vector<Row>& rows,
                                                     const std::vector<Device>& more = {});

// Whether the row has a time worth showing. An incorrect result's never is.
bool hasPlottableTime(const Row& row);
bool isAboveRoof(const Row& row);

// The style with what tells how the row's time is known: hollow if predicted, and so on.
MarkerStyle styleFor(const Row& row, MarkerStyle style, std::string_view search);

// Upright, for a point whose y is the row's time or a rate that follows from it.
std::optional<Whisker> whiskerOf(const Row& row, Xy at);

// Sorts rows into series, each with a colour and a marker shape of its own.
class SeriesSet {
public:
    SeriesSet(const std::vector<Row>& rows, const std::vector<std::size_t>& shown,
              const FigureSpec& spec);

    ColourBy colourBy() const { return m_colourBy; }
    Ink deviceInk(const std::string& id) const;
    std::uint32_t seriesOf(std::size_t row) const { return m_seriesOfRow[row]; }

    Marker marker(std::size_t row, Xy at) const;

    // The series, and then what hollow, solid and flagged mean where they occur.
    void describeIn(Scene& scene) const;

private:
    const std::vector<Row>& m_rows;
    std::string m_search;
    ColourBy m_colourBy;
    std::vector<std::string> m_deviceIds;
    std::vector<std::uint32_t> m_seriesOfRow;
    std::vector<LegendEntry> m_series;
};

constexpr const char* measuredKeyText = "solid: measured";

// Keys for the kinds of marker that the scene's panels hold.
void explainMarkers(Scene& scene);

// Puts dimmed markers below the rest and measured ones on top.
void orderMarkers(std::vector<Marker>& markers);

} // namespace rafter
