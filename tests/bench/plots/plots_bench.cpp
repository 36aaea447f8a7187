// Frame times of the roofline with 100,000 points, from an input event to the repainted widget.
// QT_SCALE_FACTOR=2 gives those of a HiDPI screen.

#include "core/device/catalogue.h"
#include "core/plot/export.h"
#include "core/plot/figure.h"

#include <QApplication>
#include <QMouseEvent>
#include <QWheelEvent>

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>

namespace {

using namespace rafter;

constexpr std::size_t pointCount = 100'000;

SharedRows scatteredRows() {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> exponent(0, 14);
    const auto size = [&] { return std::llround(std::exp2(exponent(random))); };
    const Names recipes{"bf16", "int8", "fp8-rowwise", "fp32"};
    std::vector<Workload> workloads;
    workloads.reserve(pointCount);
    for (std::size_t index = 0; index < pointCount; ++index)
        workloads.push_back({.shape = GemmShape{.m = size(), .n = 16 * size(), .k = 16 * size()},
                             .recipe = recipeNamed(recipes[index % recipes.size()])});
    return std::make_shared<const std::vector<Row>>(
        predictRows(workloads, {Catalogue::builtIn().get("h100-sxm")}));
}

void report(std::string_view name, int repeats, const std::function<void(int)>& action) {
    std::vector<double> times;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const auto start = std::chrono::steady_clock::now();
        action(repeat);
        // The first turn redraws the plot, and the second copies it to the window.
        QCoreApplication::processEvents();
        QCoreApplication::processEvents();
        times.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                .count());
    }
    std::ranges::sort(times);
    fmt::print("{:<44} median {:7.1f} ms   worst {:7.1f} ms\n", name, times[times.size() / 2],
               times.back());
}

void sendMouse(Figure& figure, QEvent::Type type, QPointF at) {
    QMouseEvent event(type, at, at, type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, {},
                      {});
    QCoreApplication::sendEvent(&figure, &event);
}

} // namespace

int main(int argc, char** argv) try {
    if (!qEnvironmentVariableIsSet("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const SharedRows rows = scatteredRows();
    Figure figure;
    figure.resize(1200, 800);
    figure.show();
    fmt::print("Roofline of {} points, 1200x800 at scale {}\n", rows->size(),
               figure.devicePixelRatioF());

    SharedScene scene;
    report("build the scene (worker thread)", 3, [&](int) { scene = buildScene(rows, {}); });
    report("show the scene", 5, [&](int) { figure.setScene(scene); });
    std::vector<QPointF> markers;
    markers.reserve(60);
    for (std::size_t row = 0; row < 60; ++row)
        markers.emplace_back(figure.positionOfRow(row).value());
    const QPointF centre = std::accumulate(markers.begin(), markers.end(), QPointF()) / 60;
    report("hover (target 16 ms)", 60, [&](int step) {
        sendMouse(figure, QEvent::MouseMove, markers[step]);
        if (figure.hoverText().isEmpty())
            throw std::runtime_error("hovering over a marker showed no card\n");
    });
    sendMouse(figure, QEvent::MouseButtonPress, centre);
    report("pan (target 16 ms)", 60, [&](int step) {
        sendMouse(figure, QEvent::MouseMove, centre + QPointF(8 + step, step));
    });
    sendMouse(figure, QEvent::MouseButtonRelease, centre);
    figure.fit();
    report("zoom (target 16 ms)", 60, [&](int step) {
        QWheelEvent event(centre, centre, {}, {0, step < 30 ? 120 : -120}, {}, {},
                          Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(&figure, &event);
    });
    report("draw for a PNG", 3, [&](int) { renderImage(scene); });
    for (const FigureFormat format : {FigureFormat::Svg, FigureFormat::Pdf})
        report("draw as " + nameOf(format), 3, [&](int) { renderFigure(scene, format); });
    return 0;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
