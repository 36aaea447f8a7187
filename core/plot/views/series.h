#pragma once

#include "core/plot/views/recipe_styles.h"

#include <map>

namespace rafter {

// The rows' devices in order of appearance, followed by any others in `more`.
std::vector<std::shared_ptr<const Device>> devicesOf(const std::vector<Row>& rows,
                                                     const std::vector<Device>& more = {});

// Whether the row has a time to plot. The time of an incorrect result is never plotted.
bool hasPlottableTime(const Row& row);
bool isAboveRoof(const Row& row);

// Adds to `style` the marks for where the row's time comes from: hollow if predicted, and so on.
MarkerStyle styleFor(const Row& row, MarkerStyle style);

// A vertical whisker, for a point whose y is the row's time or a rate that follows from it.
std::optional<Whisker> whiskerOf(const Row& row, Xy at);

// As devicesOf(), without the devices that the filter hides.
std::vector<std::shared_ptr<const Device>> shownDevicesOf(const std::vector<Row>& rows,
                                                          const FigureSpec& spec);

struct PanelRows {
    std::string title; // empty if it is the only one
    std::vector<std::shared_ptr<const Device>> devices;
    std::vector<std::size_t> rows;
};

// A panel for each device, and one for rows of no device; or one for all, if they are overlaid.
std::vector<PanelRows> panelRowsOf(const std::vector<Row>& rows,
                                   const std::vector<std::size_t>& shown,
                                   const std::vector<std::shared_ptr<const Device>>& devices,
                                   const FigureSpec& spec);

// Gives each row its recipe's marker shape, and its recipe's colour unless the plot is coloured by
// something else.
class SeriesSet {
public:
    // `drawable` includes the rows that the filter hides, so that hiding one does not restyle the
    // others.
    SeriesSet(const std::vector<Row>& rows, const std::vector<std::size_t>& drawable,
              const FigureSpec& spec);

    const std::vector<std::size_t>& shown() const { return m_shown; }
    ColourBy colourBy() const { return m_colourBy; }
    Ink deviceInk(const std::string& id) const;
    std::uint32_t seriesOf(std::size_t row) const { return m_seriesOfRow[row]; }

    Marker marker(std::size_t row, Xy at) const;

    // Adds legend entries for the series, and then for the hollow, solid and flagged markers that
    // occur.
    void describeIn(Scene& scene) const;

private:
    struct Series {
        std::string name;
        MarkerStyle style;
        std::size_t firstRow = 0;
        bool isShown = false;
        bool isTimed = false; // at least one of its rows has a time
    };
    Facet colourFacet() const;
    void nameAndStyle();
    void addKeys(Scene& scene, Facet facet) const;

    const std::vector<Row>& m_rows;
    const FigureSpec& m_spec;
    ColourBy m_colourBy;
    Names m_deviceIds;
    std::vector<std::size_t> m_shown;
    std::vector<std::uint32_t> m_seriesOfRow;
    std::vector<Series> m_series;
};

constexpr const char* measuredKeyText = "solid: measured";

// Keys for the kinds of marker that the scene's panels hold.
void explainMarkers(Scene& scene);

// A legend that was made from filtered rows lacks the hidden values. This adds them in order, for
// the facet of its first entry, so that a click can show them again.
void keepHiddenKeys(std::vector<LegendEntry>& legend, const FigureSpec& spec);

// Makes each marker's area follow its row's share of the time, where that is known, and adds a
// legend entry that says so.
void sizeByShare(Scene& scene, const SiftedRows& sifted);

// Puts dimmed markers below the rest and measured ones on top, and small ones on large ones.
void orderMarkers(std::vector<Marker>& markers, const FigureSpec& spec);

} // namespace rafter
