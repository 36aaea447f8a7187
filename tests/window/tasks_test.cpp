#include "app/gui/common/text.h"
#include "core/advice/verdicts.h"
#include "core/analysis/explain.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/workload/words.h"
#include "tests/window/window_fixture.h"

// The walk-throughs of the manual, step by step.
namespace rafter::gui {
namespace {

using testing::HasSubstr;

TEST_F(Window, FindsWhereFp8PaysForALlamaConfigAndExportsTheFigure) {
    drop({test::dataPath("window/config.json")});
    click("recipe.bf16");
    click("recipe.fp8-rowwise");
    tickDevice("addDevices", "b200");
    acceptDialog();
    ASSERT_THAT(session().shownDeviceIds, testing::ElementsAre("h100-sxm", "b200"));
    click("clearFilter");
    press({"Ctrl+G"});
    EXPECT_EQ(static_cast<std::size_t>(rowCount()), 2 * session().entries.size());

    takeOffer("Where Does Quantizing Pay?");
    EXPECT_EQ(plot().kind(), ViewKind::Sweep);
    for (const QString device : {"h100-sxm", "b200"}) {
        type("search", "down_proj fp8 " + device);
        ASSERT_EQ(rowCount(), 14); // 1 to 8192 tokens
        clickRow(0);
        const std::string ranges =
            describeGainingRanges(store().rows()[store().selection().front()]);
        ASSERT_THAT(ranges, HasSubstr("when m is "));
        EXPECT_THAT(textOf("inspectorText"), HasSubstr(ranges));
    }

    press({"Ctrl+E"});
    type("path", pathText(m_folder / "fp8.svg"));
    click("save");
    waitFor("the figure", [this] { return bannerText().starts_with("Wrote"); });
    const std::string figure = readFile(m_folder / "fp8.svg");
    EXPECT_THAT(lowerCase(figure),
                testing::AllOf(HasSubstr("<text"), HasSubstr("h100"), HasSubstr("b200")));
    EXPECT_THAT(bannerText(), HasSubstr("fp8.svg"));
}

// Two of the walk-throughs in one test, since the second starts from the first one's session.
TEST_F(Window, MeasuresResNet50ThenReopensMeasuresAgainComparesAndReportsWhenIdle) {
    press({"Ctrl+U"});
    QTest::keyClicks(&shown("suites"), "res");
    click("recipe.fp32");
    click("recipe.int8");
    acceptDialog();
    takeOffer("Measure");
    ASSERT_THAT(bannerText(), HasSubstr("measured and verified"));
    ASSERT_EQ(rowCount(), 108);

    EXPECT_EQ(std::ranges::count(store().rows(), Status::Ok, &Row::status), 108);
    if (!store().rows().front().bound)
        GTEST_SKIP() << "other programs held the cores, so there are no roofs";

    takeOffer("What Is Furthest Below Its Roof?");
    const Row furthest = store().rows().at(store().selection().at(0));
    for (const Row& row : store().rows())
        EXPECT_LE(furthest.fractionOfRoof().value(), row.fractionOfRoof().value_or(HUGE_VAL));
    EXPECT_EQ(textOf("inspectorTitle"), furthest.workload.name);
    EXPECT_THAT(textOf("inspectorDiagnosis"), HasSubstr(diagnosis(furthest)));
    clickHeading("% of roof");
    EXPECT_EQ(cellText(0, "Name"), furthest.workload.name);
    saveAs(m_folder / "resnet.rafter");

    start();
    trigger("file.recent.0");
    ASSERT_EQ(store().current()->measuredCount, 108U);
    trigger("measure.cache.warm");
    press({"F5"});
    takeOffer("Compare with the Run Before");
    EXPECT_EQ(rowCount("comparison"), 108);
    EXPECT_THAT(textOf("comparisonText"), HasSubstr("cache was cold and is warm"));
    QTest::keyClicks(&shown("runNotes"), "<b>warm</b>");
    settle();
    EXPECT_EQ(session().runs.at(1).info.notes, "<b>warm</b>");

    click("writeReport");
    answerFileDialog(m_folder / "report.html");
    waitFor("the report", [this] { return bannerText().find("Writing") == std::string::npos; });
    EXPECT_THAT(readFile(m_folder / "report.html"),
                testing::AllOf(HasSubstr("<svg"), HasSubstr("Run 1 on cpu against Run 2 on cpu"),
                               HasSubstr("layer4.2.conv3"), HasSubstr("&lt;b&gt;warm")));
}

} // namespace
} // namespace rafter::gui
