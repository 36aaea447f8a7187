#pragma once

#include "core/plot/figure_spec.h"

#include <QWidget>

#include <array>

namespace rafter {

// Small charts of one row: how near its roof it is, its stages against its baseline's, its speed-up
// against size, and its samples. Each hides where the row has nothing for it. Their object names
// are roofGauge, stageBars, speedupCurve and samples, and their accessible names are their
// headings.
class RowCharts : public QWidget {
public:
    RowCharts();

    void showRow(const Row& row, Theme theme);

private:
    class Chart;
    std::array<Chart*, 4> m_charts{};
};

} // namespace rafter
