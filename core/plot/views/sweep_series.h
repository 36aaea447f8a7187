#pragma once

#include "core/plot/scene.h"
#include "core/plot/views/sweep_curve.h"

// Which curves the sweep view shows.
namespace rafter {

struct SweepSeries {
    std::string name;
    SweepCurve curve;
    SubjectCases cases;
    std::vector<SweepSample> samples;
    MarkerStyle style;
};

struct Reading {
    double value = 0;
    double low = 0;
    double high = 0;
};

// Only a product has a speed-up; anything else shows its rate.
SweepMetric sweptMetric(const Workload& shape, SweepMetric wanted);

std::optional<Reading> readingOf(const SweepSample& sample, SweepMetric metric);

// By device, and without their styles. Adds to `notes` what is left out.
std::vector<SweepSeries> sweepSeries(const Subject& subject, const std::vector<Row>& rows,
                                     const FigureSpec& spec, Names& notes);

} // namespace rafter
