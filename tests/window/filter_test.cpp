#include "app/gui/common/text.h"
#include "core/base/files.h"
#include "core/plot/draw/canvas.h"
#include "core/workload/words.h"
#include "tests/window/window_fixture.h"

#include <QComboBox>
#include <QInputDialog>
#include <QSlider>

// The filter that all views share, and what a session keeps of the window.
namespace rafter::gui {
namespace {

using testing::HasSubstr;

std::size_t pointsIn(const PlotView& plot) {
    std::size_t points = 0;
    for (const Panel& panel : plot.figure()->scene()->panels)
        points += panel.markers.size();
    return points;
}

QPoint legendKeyOf(const Figure& figure, const std::string& value) {
    const auto* canvas = dynamic_cast<Canvas*>(figure.findChild<QCustomPlot*>());
    for (int y = 0; y < figure.height(); y += 4) {
        for (int x = 0; x < figure.width(); x += 4) {
            if (const auto key = canvas->legendKeyAt(QPointF(x, y)); key && key->value == value)
                return {x + 4, y + 2};
        }
    }
    throw std::runtime_error("The legend lacks " + value);
}

// The example has four layers at five values of m, in two recipes.
TEST_F(Window, SearchesExactlyAndByRange) {
    for (const auto& [search, rows] : std::map<QString, int>{{"m=1", 8},
                                                             {"m>1024", 8},
                                                             {"m>=1024", 16},
                                                             {"m=16..1024 down", 6},
                                                             {"m=1,16 recipe!=bf16", 8},
                                                             {"m>big", 40}}) {
        type("search", search);
        EXPECT_EQ(rowCount(), rows) << search.toStdString();
    }
    EXPECT_THAT(store().current()->searchProblem, HasSubstr("big"));
}

TEST_F(Window, TheLegendAndTheChipsAreOneFilter) {
    addByWords("gemm m=1,64 n=512 k=512 recipe=bf16,int8,fp8-rowwise");
    Figure& figure = *plot().figure();
    QTest::mouseClick(&figure, Qt::LeftButton, {}, legendKeyOf(figure, "int8"));
    settle();
    EXPECT_EQ(pointsIn(plot()), 4U);
    EXPECT_EQ(rowCount(), 4);
    EXPECT_THAT(textOf("recipeChip"), HasSubstr("2 of 3"));

    QTest::mouseClick(&figure, Qt::LeftButton, Qt::ControlModifier, legendKeyOf(figure, "int8"));
    settle();
    EXPECT_EQ(pointsIn(plot()), 2U);
    EXPECT_EQ(cellText(0, "Recipe"), "int8");
    tickDevice("recipeChip", "bf16");
    EXPECT_EQ(pointsIn(plot()), 4U);
    click("clearFilter");
    EXPECT_EQ(rowCount(), 6);
}

TEST_F(Window, TheSliderMovesAModelThroughItsTokensUnderFixedAxes) {
    drop({test::dataPath("window/config.json")});
    acceptDialog();
    const Viewport axes = plot().figure()->viewport();
    const std::size_t points = pointsIn(plot());
    QTest::keyClick(&shown("tokensSlider"), Qt::Key_End);
    settle();
    EXPECT_EQ(textOf("tokensValue"), "8,192");
    EXPECT_EQ(pointsIn(plot()), points);
    EXPECT_EQ(plot().figure()->viewport(), axes);
    EXPECT_THAT(cellText(0, "Shape"), HasSubstr("m=8192"));
}

TEST_F(Window, ReopensWithItsFilterZoomLabelsAndNamedViews) {
    addByWords("gemm m=1,64,4096 n=4096 k=4096 recipe=bf16,int8 name=proj");
    type("search", "m>1");
    clickRow(0);
    const RowIndices selection = store().selection();
    QTest::mouseClick(plot().figure(), Qt::RightButton, {},
                      plot().figure()->positionOfRow(selection.at(0)).value());
    QTest::keyClick(&shown("pointMenu"), Qt::Key_N);
    settle();
    QTest::keyClick(plot().figure(), Qt::Key_Minus);
    const Viewport zoom = plot().figure()->viewport();
    trigger("view.save");
    shown<QInputDialog>("viewName").setTextValue("Prefill & <more>");
    shown<QInputDialog>("viewName").accept();
    settle();
    saveAs(m_folder / "kept.rafter");

    reopen(m_folder / "kept.rafter");
    EXPECT_EQ(textOf("search"), "m>1");
    EXPECT_EQ(store().selection(), selection);
    EXPECT_EQ(plot().figure()->viewport(), zoom);
    EXPECT_TRUE(plot().isLabelPinned(selection.at(0)));

    click("clearFilter");
    trigger("view.fit");
    trigger("view.Advice");
    trigger("view.saved.0");
    EXPECT_EQ(rowCount(), 4);
    EXPECT_EQ(plot().figure()->viewport(), zoom);

    press({"Ctrl+Shift+E"});
    type("path", pathText(m_folder / "all.svg"));
    click("save");
    waitFor("the figures", [this] { return bannerText().starts_with("Wrote"); });
    const test::Finished exported =
        test::runRafter({"export", m_folder / "kept.rafter", "--all", "-o", m_folder / "cli.svg"});
    for (const std::string name : {"roofline", "sweep", "prefill-more"}) {
        EXPECT_TRUE(exists(m_folder / ("all-" + name + ".svg"))) << name;
        EXPECT_TRUE(exists(m_folder / ("cli-" + name + ".svg"))) << name << exported.err;
    }
}

TEST_F(Window, AHintAddsAndSelectsWhatItSuggests) {
    addByWords("gemm m=1 n=4096 k=4096 recipe=bf16");
    clickRow(0);
    const std::string hint = textOf("hint0");
    ASSERT_THAT(hint, testing::StartsWith("Try "));
    click("hint0");
    ASSERT_EQ(entryWords().size(), 2U);
    EXPECT_THAT(entryWords()[1], HasSubstr(hint.substr(4)));
    EXPECT_THAT(store().selection(), testing::ElementsAre(1));
}

TEST_F(Window, ARunGetsItsDeviceAfterwards) {
    drop({m_folder.write("mine.csv", "m,n,k,recipe,time_us\n4096,4096,4096,bf16,277.8\n")});
    acceptDialog();
    ASSERT_EQ(session().runs.at(0).info.deviceId, "");
    takeOffer("Choose Its Device…");
    auto& dialog = shown<QInputDialog>("runDevice");
    dialog.setTextValue("NVIDIA H100 SXM (h100-sxm)");
    dialog.accept();
    settle();
    EXPECT_EQ(cellText(0, "% of roof"), "50.0%"); // 2 × 4096³ at 989.4 TFLOP/s take 138.9 µs
    press({"Ctrl+Z"});
    EXPECT_EQ(session().runs.at(0).info.deviceId, "");
}

TEST_F(Window, ArrowsLeadFromAPinnedRun) {
    for (const std::string microseconds : {"400", "200"}) {
        drop({m_folder.write("times.csv", "m,n,k,recipe,time_us,device\n4096,4096,4096,bf16," +
                                              microseconds + ",h100-sxm\n")});
        acceptDialog();
    }
    trigger("view.Runs");
    QTest::keyClick(&shown("runList"), Qt::Key_Home);
    click("pinRun");
    trigger("view.Roofline");
    const Panel& panel = plot().figure()->scene()->panels.at(0);
    ASSERT_EQ(panel.links.size(), 1U);
    EXPECT_DOUBLE_EQ(panel.markers.at(panel.links[0].to).at.y,
                     2 * panel.markers.at(panel.links[0].from).at.y);
}

TEST_F(Window, ALabelStaysWhereItIsDragged) {
    addByWords("gemm m=64 n=4096 k=4096 name=proj");
    Figure* figure = plot().figure();
    const QPoint from = figure->boundsOfLabel(0).value().center().toPoint();
    const QPoint to = from + QPoint(40, 50);
    QTest::mousePress(figure, Qt::LeftButton, {}, from);
    QMouseEvent move(QEvent::MouseMove, to, figure->mapToGlobal(to), Qt::NoButton, Qt::LeftButton,
                     {});
    QCoreApplication::sendEvent(figure, &move);
    QTest::mouseRelease(figure, Qt::LeftButton, {}, to);
    settle();
    figure->grab();
    EXPECT_TRUE(plot().isLabelPinned(0));
    EXPECT_LE((figure->boundsOfLabel(0).value().center() - to).manhattanLength(), 2);
}

TEST_F(Window, AsksBeforeALongMeasurement) {
    addByWords("gemm m=65536 n=32768 k=32768 recipe=fp32");
    press({"F5"});
    EXPECT_THAT(bannerText(),
                testing::ContainsRegex("1 case on .* would take about [0-9.]+ (min|h)"));
    EXPECT_TRUE(session().runs.empty());
}

} // namespace
} // namespace rafter::gui
