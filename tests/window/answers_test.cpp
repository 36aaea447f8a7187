#include "app/gui/common/text.h"
#include "core/base/files.h"
#include "core/plot/draw/canvas.h"
#include "core/plot/scene.h"
#include "tests/window/window_fixture.h"

#include <QComboBox>
#include <fmt/format.h>

// The manual's three walk-throughs that end in an answer, step by step.
namespace rafter::gui {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

TEST_F(Window, FindsDeepSeeksLongestLayersAtDecodeAndTheRecipeToUse) {
    drop({test::dataPath("window/deepseek_v3.json")});
    for (const char* recipe : {"recipe.bf16", "recipe.fp8-block"})
        click(recipe);
    tickDevice("addDevices", "h200-sxm");
    tickDevice("addDevices", "b200");
    acceptDialog();
    const SharedScene roofline = plot().figure()->scene();
    EXPECT_EQ(roofline->panels.size(), 3U);
    EXPECT_EQ(textOf("tokensValue"), "1");
    EXPECT_LT(roofline->panels.at(0).markers.size(), 40U);

    // At one token the time follows the weights that are read: over all blocks, the 8 chosen
    // experts have 13.6 and 6.8 billion, o_proj has 7.2, and nothing else has over 2.4.
    takeOffer("Where Does Time Go?");
    EXPECT_THAT(plot().figure()->scene()->subtitle,
                AllOf(HasSubstr("experts.gate_up_proj ("), HasSubstr("experts.down_proj ("),
                      HasSubstr("o_proj (")));

    trigger("view.Advice");
    EXPECT_THAT(textOf("adviceAnswer"), HasSubstr("fp8-block"));
    EXPECT_THAT(textOf("adviceFigures"), HasSubstr("does not fit"));
    EXPECT_FALSE(shown<Figure>("layerMap").scene()->isEmpty());
    click("adviceSplit"); // 671 GB fit none of the three
    EXPECT_GE(shown<QComboBox>("adviceTp").currentData().toInt(), 4);
    EXPECT_THAT(textOf("adviceFigures"), AllOf(HasSubstr("×"), HasSubstr("\nfits")));
}

class TraceWindow : public Window {
protected:
    // `idle` is the share as the trace's own events give it.
    void walkThrough(const std::filesystem::path& trace, const std::string& idle) {
        drop({trace});
        acceptDialog();
        takeOffer("Where Is Time Lost?");
        const SharedScene before = plot().figure()->scene();
        EXPECT_THAT(before->subtitle, AllOf(HasSubstr("idle"), HasSubstr(idle)));
        ASSERT_THAT(before->findings, Contains(HasSubstr(" loses most time: ")));

        const std::vector<Bar>& bars = before->panels.at(0).bars;
        const auto worst = std::ranges::find_if(bars, [&](const Bar& bar) {
            return bar.row && before->findings.front().starts_with(
                                  labelOf(store().rows()[*bar.row].workload) + " loses");
        });
        ASSERT_NE(worst, bars.end());
        Figure* figure = plot().figure();
        QTest::mouseClick(
            figure, Qt::LeftButton, {},
            figure->positionOf((worst->low.x + worst->high.x) / 2, worst->low.y + 0.5).value());
        settle();
        ASSERT_EQ(store().selection(), RowIndices{worst->row.value()});
        const std::string title = textOf("inspectorTitle");
        saveAs(m_folder / "trace.rafter");

        reopen(m_folder / "trace.rafter");
        ASSERT_EQ(plot().kind(), ViewKind::Time);
        EXPECT_EQ(plot().figure()->scene()->subtitle, before->subtitle);
        EXPECT_EQ(plot().figure()->scene()->findings, before->findings);
        EXPECT_EQ(textOf("inspectorTitle"), title);
    }
};

// Made up: two products of 10 and 90 µs, with 900 µs between them.
TEST_F(TraceWindow, FindsTheIdleGpuAndTheWorstKernelAndKeepsBoth) {
    std::string events;
    for (const auto& [start, duration, rows] : {std::tuple(0, 10, 64), {910, 90, 128}}) {
        events += fmt::format(
            R"({3}{{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": {0}, "dur": 9,
                 "args": {{"Input Dims": [[{2}, 512], [512, 512]], "Input type": ["c10::BFloat16", "c10::BFloat16"]}}}},
               {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": {0}.5, "dur": 1,
                 "args": {{"correlation": {2}}}}},
               {{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, "ts": {0}.9, "dur": {1},
                 "args": {{"device": 0, "correlation": {2}}}}})",
            start, duration, rows, events.empty() ? "" : ",");
    }
    walkThrough(
        m_folder.write(
            "trace.json",
            R"({"deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}], "traceEvents": [)" +
                events + "]}"),
        "90%");
    EXPECT_EQ(store().rows().at(store().selection().at(0)).workload.gemm().m, 128);
}

TEST_F(TraceWindow, DoesSoForThePublicVitTrace) {
    const auto folder = test::publicPath("traces");
    if (!folder)
        GTEST_SKIP() << "RAFTER_PUBLIC_DATA is not set";
    walkThrough(*folder / "h100_vit.json.gz", "84%");
}

// What the export paints, painted again by a canvas that can be asked where things went.
void expectReadable(const SharedScene& scene, QSize size) {
    Canvas canvas;
    canvas.setScene(scene);
    QImage image(size, QImage::Format_RGB32);
    QCPPainter painter(&image);
    painter.setMode(QCPPainter::pmVectorized);
    canvas.paintTo(painter, size);
    const Projection projection = canvas.projection(0);
    EXPECT_GE(projection.area().height(), size.height() * 2.0 / 3);

    const PaintedPanel& painted = canvas.painted(0);
    EXPECT_GE(painted.curveLabels.size(), 2U);
    for (const auto& [bounds, index] : painted.curveLabels) {
        const Curve& curve = scene->panels[0].curves[index];
        const QLineF line(projection.pixel(curve.points.front()),
                          projection.pixel(curve.points.back()));
        const QPointF offset = bounds.center() - line.p1();
        EXPECT_LT(std::abs(offset.x() * line.dy() - offset.y() * line.dx()) / line.length(), 2)
            << curve.label;
    }
    for (auto one = painted.labels.begin(); one != painted.labels.end(); ++one) {
        for (auto other = painted.labels.begin(); other != one; ++other)
            EXPECT_FALSE(one->intersects(*other));
    }
}

TEST_F(Window, MeasuresAConv3dFromTheFormAndExportsOneColumnWhenIdle) {
    trigger("add.form");
    QTest::keyClicks(&shown("operation"), "conv3");
    type("cin", "16");
    type("cout", "32");
    type("size", "8,28,28");
    for (const char* box : {"biasAndRelu", "alsoUnfused", "recipe.fp32", "recipe.int8"})
        click(box);
    // 2 × (32 × 6 × 26 × 26) × (16 × 27) = 112 million
    EXPECT_THAT(textOf("summary"),
                AllOf(HasSubstr("4 workloads"), HasSubstr("1×32×6×26×26"), HasSubstr("112")));
    EXPECT_EQ(shown<Figure>("formFigure").scene()->panels.at(0).markers.size(), 4U);
    acceptDialog();
    press({"F5"});
    ASSERT_THAT(bannerText(), HasSubstr("4 cases measured and verified"));
    if (!store().rows().front().bound)
        GTEST_SKIP() << "other programs held the cores, so there are no roofs";

    press({"Ctrl+E"});
    QTest::keyClicks(&shown("preset"), "One");
    type("path", pathText(m_folder / "conv.pdf"));
    click("save");
    waitFor("the figure", [this] { return bannerText().find("conv.pdf") != std::string::npos; });
    EXPECT_THAT(readFile(m_folder / "conv.pdf"), HasSubstr("MediaBox [0 0 390.000000 330.000000"));
    expectReadable(plot().figure()->scene(), {520, 440});
}

} // namespace
} // namespace rafter::gui
