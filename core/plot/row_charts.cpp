#include "core/plot/row_charts.h"

#include "core/analysis/sweep.h"
#include "core/base/units.h"
#include "core/plot/draw/style.h"
#include "core/plot/views/recipe_styles.h"
#include "core/plot/views/time_tree.h"
#include "core/workload/variant.h"

#include <QLabel>
#include <QVBoxLayout>
#include <fmt/format.h>
#include <qcustomplot.h>

namespace rafter {
namespace {

TimeSource bestSourceOf(const Row& row) {
    return row.measuredSeconds() ? TimeSource::Measured
           : row.estimate        ? TimeSource::Estimate
                                 : TimeSource::Bound;
}

using TickLabels = QMap<double, QString>;

void setTicks(QCPAxis& axis, const TickLabels& labels) {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    ticker->setTicks(labels);
    axis.setTicker(ticker);
}

} // namespace

class RowCharts::Chart : public QWidget {
public:
    Chart(const char* name, int plotHeight) {
        setObjectName(name);
        m_heading->setTextFormat(Qt::PlainText);
        m_heading->setWordWrap(true);
        QFont bold = font();
        bold.setBold(true);
        m_heading->setFont(bold);
        m_plot->setFixedHeight(plotHeight);
        m_plot->setLocale(QLocale::c());
        m_plot->setAttribute(
            Qt::WA_TransparentForMouseEvents); // so that the wheel scrolls the page
        m_plot->setFocusPolicy(Qt::NoFocus);
        m_plot->setPlottingHint(QCP::phCacheLabels, false);
        m_plot->axisRect()->setMinimumMargins({2, 2, 16, 2});
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(0, 6, 0, 0);
        column->setSpacing(0);
        column->addWidget(m_heading);
        column->addWidget(m_plot);
    }

    // `draw` returns the heading, or nothing if there is nothing to show.
    void showRow(std::string (Chart::*draw)(const Row&), const Row& row, Theme theme) {
        m_style = PlotStyle(theme);
        m_plot->clearPlottables();
        m_plot->clearItems();
        m_plot->setBackground(palette().color(QPalette::Base));
        for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
            axis->setBasePen(axis == m_plot->xAxis ? QPen(m_style.axis) : QPen(Qt::NoPen));
            axis->setTickPen(axis->basePen());
            axis->setTickLength(0, 3);
            axis->setSubTicks(false);
            axis->setTickLabelPadding(2);
            axis->setPadding(0);
            axis->setTickLabelFont(m_style.smallFont);
            axis->setTickLabelColor(m_style.colour(Ink::Muted));
            axis->grid()->setVisible(false);
            setTicks(*axis, {});
        }
        const QString heading = displayText((this->*draw)(row));
        m_heading->setText(heading);
        setAccessibleName(heading);
        setHidden(heading.isEmpty());
        m_plot->setBufferDevicePixelRatio(devicePixelRatioF());
        m_plot->replot(QCustomPlot::rpQueuedReplot);
    }

    std::string drawGauge(const Row& row) {
        if (!row.bound || row.isDisturbed() || bestSourceOf(row) == TimeSource::Bound)
            return {};
        const double fraction = row.bound->seconds / *row.bestSeconds();
        const bool isTimed = row.measuredSeconds().has_value();
        addBar(0, 0, 1, Ink::Slate, 0.12)->setPen(Qt::NoPen);
        addBar(0, 0, fraction,
               fraction > 1 && isTimed ? Ink::Warning : styleOfRecipe(row.workload).ink,
               isTimed ? 1 : 0.25);
        setTicks(*m_plot->xAxis, {{0, "0"}, {0.5, "50%"}, {1, "roof"}});
        m_plot->xAxis->setRange(-0.02, std::max(1.0, fraction));
        m_plot->yAxis->setRange(-0.45, 0.45);
        return fmt::format("{:.0f}% of its roof, {}", 100 * fraction,
                           row.isImported() ? "imported"
                           : isTimed        ? "measured"
                                            : "estimated");
    }

    std::string drawStages(const Row& row) {
        if (!row.bestSeconds() || row.isDisturbed())
            return {};
        std::vector<Row> sides{row};
        if (row.hasVerdict() && row.workload.isProduct())
            sides.insert(sides.begin(), baselineRowOf(row));
        const TimeSource source = bestSourceOf(row);
        std::erase_if(sides, [&](const Row& side) {
            return !side.bestSeconds() || bestSourceOf(side) != source;
        });
        double longest = 0;
        for (const Row& side : sides)
            longest = std::max(longest, *side.bestSeconds());
        TickLabels names;
        std::size_t barCount = 0;
        for (const Row& side : sides) {
            const auto level = static_cast<double>(-names.size());
            names[level] = displayText(variantLabel(side.workload), 12);
            auto stages = stageTimesOf(side, source, *side.bestSeconds() / longest);
            if (stages.empty())
                stages = {{"all stages", *side.bestSeconds() / longest}};
            double end = 0;
            for (const auto& [name, share] : stages) {
                const Ink ink = stageInk(stepOfStage(name));
                addBar(level, end, share, ink, source == TimeSource::Measured ? 0.55 : 0.22);
                if (share > 0.05 * static_cast<double>(name.size()))
                    addText(end + share / 2, level, name, Qt::AlignCenter);
                end += share;
            }
            addText(end + 0.03, level, formatSeconds(*side.bestSeconds()),
                    Qt::AlignLeft | Qt::AlignVCenter);
            barCount += stages.size();
        }
        setTicks(*m_plot->yAxis, names);
        m_plot->xAxis->setBasePen(Qt::NoPen);
        m_plot->xAxis->setRange(0, 1.45);
        m_plot->yAxis->setRange(0.5 - static_cast<double>(sides.size()), 0.5);
        m_plot->setFixedHeight(8 + 22 * static_cast<int>(sides.size()));
        if (barCount < 2)
            return {};
        return sides.size() < 2 ? "Stages"
                                : fmt::format("{} against {}: {}", speedupText(*row.speedup),
                                              baselineName(row), verdictLabel(row));
    }

    std::string drawSpeedups(const Row& row) {
        const std::vector<std::string> dimensions = dimensionsOf(row.workload);
        if (!row.device || !row.hasVerdict() || !row.estimate || dimensions.empty())
            return {};
        const Ink ink = styleOfRecipe(row.workload).ink;
        QCPGraph* low = addLine(Qt::NoPen);
        QCPGraph* high = addLine(Qt::NoPen);
        QCPGraph* middle = addLine(m_style.pen(ink, 1.8));
        high->setBrush(m_style.colour(ink, 0.15));
        high->setChannelFillGraph(low);
        double top = std::max(1.3, row.speedup->value);
        const SweepAxis axis = defaultAxis(row.workload, dimensions.front(), 24);
        for (const std::int64_t value : axis.values) {
            const auto varied = withDimension(row.workload, axis.dimension, value);
            const auto speedup =
                varied ? predictRow(*varied, row.device, *row.analysis).speedup : std::nullopt;
            if (!speedup)
                continue;
            low->addData(std::log2(value), speedup->low);
            high->addData(std::log2(value), speedup->high);
            middle->addData(std::log2(value), speedup->value);
            top = std::max(top, speedup->value);
        }
        const double first = std::log2(axis.values.front());
        const double last = std::log2(axis.values.back());
        addLine(m_style.pen(Ink::Muted, 1, Dash::Dashed))->setData({first, last}, {1.0, 1.0});
        QCPGraph* own = addLine(Qt::NoPen);
        own->setScatterStyle(
            {row.speedup->measured ? QCPScatterStyle::ssDisc : QCPScatterStyle::ssCircle,
             m_style.colour(Ink::Text), 7});
        own->addData(std::log2(dimensionValue(row.workload, axis.dimension)), row.speedup->value);
        TickLabels sizes;
        const int step = 1 + static_cast<int>(last - first) / 4;
        for (int power = static_cast<int>(std::ceil(first)); power <= static_cast<int>(last);
             power += step)
            sizes[power] = QString::number(std::int64_t{1} << power);
        setTicks(*m_plot->xAxis, sizes);
        setTicks(*m_plot->yAxis,
                 {{0, "0"}, {1, "1×"}, {std::floor(top), QString::number(std::floor(top)) + "×"}});
        m_plot->xAxis->setRange(first - 0.4, last + 0.4);
        m_plot->yAxis->setRange(0, 1.15 * top);
        return middle->dataCount() < 2 ? "" : "Estimated speed-up against " + axis.dimension;
    }

    std::string drawSamples(const Row& row) {
        if (!row.measuredSeconds() || row.result->timing->sampleRatios.empty())
            return {};
        const Timing& timing = *row.result->timing;
        const auto [quickest, slowest] = std::ranges::minmax(timing.sampleRatios);
        QCPGraph* dots = addLine(Qt::NoPen);
        dots->setScatterStyle(
            {QCPScatterStyle::ssDisc, m_style.colour(styleOfRecipe(row.workload).ink, 0.7), 5});
        for (const double ratio : timing.sampleRatios)
            dots->addData(ratio, dots->dataCount() % 3 - 1); // in three lines, so that few coincide
        addLine(m_style.pen(Ink::Text, 1.4))->setData({1.0, 1.0}, {-2.0, 2.0});
        setTicks(*m_plot->xAxis,
                 {{quickest, displayText(formatSeconds(quickest * timing.medianSeconds))},
                  {slowest, displayText(formatSeconds(slowest * timing.medianSeconds))}});
        const double margin = std::max(0.15 * (slowest - quickest), 1e-4);
        m_plot->xAxis->setRange(quickest - margin, slowest + margin);
        m_plot->yAxis->setRange(-2, 2);
        const auto shown = std::ssize(timing.sampleRatios);
        return fmt::format("{}{} around the median",
                           shown < timing.samples ? fmt::format("{} of ", shown) : "",
                           countOf(std::max<std::int64_t>(shown, timing.samples), "sample"));
    }

private:
    QCPBars* addBar(double level, double start, double length, Ink ink, double opacity) {
        auto* bar = new QCPBars(m_plot->yAxis, m_plot->xAxis);
        bar->setWidth(0.76);
        bar->setBaseValue(start);
        bar->addData(level, length);
        bar->setPen(m_style.pen(ink, 1));
        bar->setBrush(m_style.colour(ink, opacity));
        return bar;
    }

    QCPGraph* addLine(const QPen& pen) {
        QCPGraph* graph = m_plot->addGraph();
        graph->setPen(pen);
        return graph;
    }

    void addText(double x, double y, const std::string& text, Qt::Alignment alignment) {
        auto* item = new QCPItemText(m_plot);
        item->position->setCoords(x, y);
        item->setPositionAlignment(alignment);
        item->setClipToAxisRect(false);
        item->setFont(m_style.smallFont);
        item->setColor(m_style.colour(Ink::Text));
        item->setText(displayText(text));
    }

    QLabel* m_heading = new QLabel;
    QCustomPlot* m_plot = new QCustomPlot;
    PlotStyle m_style;
};

RowCharts::RowCharts()
    : m_charts{new Chart("roofGauge", 38), new Chart("stageBars", 52),
               new Chart("speedupCurve", 84), new Chart("samples", 46)} {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    for (Chart* chart : m_charts)
        column->addWidget(chart);
}

void RowCharts::showRow(const Row& row, Theme theme) {
    const std::array draws{&Chart::drawGauge, &Chart::drawStages, &Chart::drawSpeedups,
                           &Chart::drawSamples};
    for (std::size_t index = 0; index < m_charts.size(); ++index)
        m_charts.at(index)->showRow(draws.at(index), row, theme);
}

} // namespace rafter
