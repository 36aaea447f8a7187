#pragma once

#include "core/plot/scene.h"

// The lines that join a panel's markers, and the choice of markers to label. `primary` lists each
// row's marker.
namespace rafter {

// Among more markers than this, lines between them would only hide them.
constexpr std::size_t mostRelatedMarkers = 6000;

// Arrows from baseline to quantized, and dotted links from unfused to fused and from convolution to
// GEMM. Layers that repeat a case share one.
std::vector<Link> linksBetween(const std::vector<Row>& rows, const std::vector<Marker>& markers,
                               const std::vector<std::size_t>& primary);

// Arrows from that run's times to other runs' times of the same layers.
std::vector<Link> linksFromRun(std::int64_t runId, const std::vector<Row>& rows,
                               const std::vector<Marker>& markers);

// Markers of one series that differ in only one dimension, sorted by it.
struct Trail {
    std::string dimension;
    std::vector<std::size_t> markers;
};

std::vector<Trail> trailsThrough(const std::vector<Row>& rows, const std::vector<Marker>& markers,
                                 const std::vector<std::size_t>& primary);

// The trail's line, which is fainter if the plot has many trails.
Curve curveOf(const Trail& trail, const std::vector<Marker>& markers, std::size_t trailCount);

// Whether there are trails, and all sweep the same shape.
bool isOneFamily(const std::vector<Trail>& trails, const std::vector<Row>& rows,
                 const std::vector<Marker>& markers);

// One label for each workload, whatever its recipes and devices. Priority goes to points above
// their roof, the ends of trails, and points that take the most time or lie furthest below their
// roof.
std::vector<MarkerLabel> labelsFor(const std::vector<Row>& rows, const std::vector<Marker>& markers,
                                   const std::vector<std::size_t>& primary,
                                   const std::vector<Trail>& trails = {});

std::vector<std::size_t> everyMarker(const std::vector<Marker>& markers);

} // namespace rafter
