#include "core/analysis/sweep.h"
#include "core/observe/report.h"
#include "core/plot/draw/panel_painter.h"
#include "core/plot/draw/ticks.h"
#include "core/plot/views/contour.h"
#include "core/plot/views/row_text.h"
#include "tests/plot/sample_rows.h"

namespace rafter::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<PlottedRecord> recordsOfKind(const SharedScene& scene, const std::string& kind) {
    std::vector<PlottedRecord> records = scene->records;
    std::erase_if(records, [&](const PlottedRecord& record) { return record.kind != kind; });
    return records;
}

TEST(Roofline, PlacesMeasuredPointsSolidAndPredictedOnesHollowAtTheirEstimate) {
    const double flops = 2.0 * 4096 * 4096 * 4096;
    const SharedRows measured = timedRows({timedResult("gemm m=4096 n=4096 k=4096", 200e-6)});
    const Marker solid = onlyPanel(buildScene(measured, {})).markers.at(0);
    EXPECT_DOUBLE_EQ(solid.at.x, flops / (3 * 2.0 * 4096 * 4096));
    EXPECT_DOUBLE_EQ(solid.at.y, flops / 200e-6);
    EXPECT_FALSE(solid.style.hollow || solid.style.flagged);

    std::vector<Row> rows = *predicted("gemm m=4096 n=4096 k=4096");
    const Marker estimated = onlyPanel(buildScene(shareRows(rows), {})).markers.at(0);
    EXPECT_TRUE(estimated.style.hollow);
    EXPECT_DOUBLE_EQ(estimated.at.y, flops / rows[0].estimate->seconds);
    rows[0].estimate.reset();
    EXPECT_DOUBLE_EQ(onlyPanel(buildScene(shareRows(rows), {})).markers.at(0).at.y,
                     findRoof(catalogued(), "bf16")->perSecond);
}

TEST(Roofline, FlagsAPointAboveItsRoofAndNeverClampsIt) {
    const std::string words = "gemm m=1 n=2048 k=4096";
    const double bound = predicted(words)->front().bound->seconds;
    const SharedRows rows = timedRows({timedResult(words, bound / 1.14)});
    const SharedScene scene = buildScene(rows, {});
    const Marker& marker = onlyPanel(scene).markers.at(0);
    EXPECT_TRUE(marker.style.flagged);
    EXPECT_NEAR(marker.at.y / marker.at.x / findRoof(catalogued(), "dram")->perSecond, 1.14, 1e-9);
    EXPECT_THAT(describeRow(rows->front()), Contains(HasSubstr("114.0% of its roof")));
    EXPECT_THAT(describeRow(rows->front()), Contains(testing::ContainsRegex("[lL]2")));
}

TEST(Roofline, LeavesIncorrectResultsOutOfViewsOfPointsAndSaysSo) {
    Result wrong = timedResult("gemm m=1 n=512 k=512", 5e-6);
    wrong.status = Status::Incorrect;
    const SharedRows rows = timedRows({wrong, timedResult("gemm m=2 n=512 k=512", 6e-6)});
    for (const ViewKind view :
         {ViewKind::Roofline, ViewKind::Accuracy, ViewKind::Bandwidth, ViewKind::Sweep}) {
        const SharedScene scene = buildScene(rows, {.view = view, .metric = SweepMetric::Time});
        EXPECT_THAT(onlyPanel(scene).markers, ElementsAre(testing::Field(&Marker::row, 1U)))
            << nameOf(view);
    }
    EXPECT_THAT(buildScene(rows, {})->notes, Contains("Not shown: 1 incorrect."));
}

TEST(Roofline, DrawsAndLabelsDatasheetAndMeasuredRoofsAndTogglesThem) {
    Device device{.id = "x", .architecture = "gfx942"};
    device.roofs = {{"fp32", RoofKind::Compute, 61e12},
                    {"fp32", RoofKind::Compute, 81e12, RoofOrigin::Measured},
                    {"fp64", RoofKind::Compute, 30e12},
                    {"dram", RoofKind::Memory, 2e12}};
    const SharedRows rows = predicted("gemm m=512 n=512 k=512 recipe=fp32", {device});
    const SharedScene scene = buildScene(rows, {});
    EXPECT_THAT(lineLabels(scene), testing::UnorderedElementsAre(
                                       "fp32 61 TFLOP/s datasheet", "fp32 81 TFLOP/s measured",
                                       "DRAM 2 TB/s datasheet", "ridge 30.5"));
    const RooflineSpec toggled{
        .shownRoofs = {"fp64"}, .hiddenRoofs = {"dram"}, .measuredRoofs = false};
    EXPECT_THAT(lineLabels(buildScene(rows, {.roofline = toggled})),
                testing::UnorderedElementsAre("fp32 61 TFLOP/s", "fp64 30 TFLOP/s"));
}

TEST(Roofline, GivesEachDeviceAPanelOrOnRequestAColour) {
    const SharedRows rows = predicted("gemm m=512 n=512 k=512 recipe=bf16,fp8-rowwise",
                                      {catalogued(), catalogued("h200-sxm")});
    for (const ColourBy key : {ColourBy::Auto, ColourBy::Device}) {
        const SharedScene scene = buildScene(rows, {.colourBy = key});
        EXPECT_EQ(scene->panels.size(), key == ColourBy::Device ? 1U : 2U);
        std::vector<Marker> markers;
        for (const Panel& panel : scene->panels)
            markers.insert(markers.end(), panel.markers.begin(), panel.markers.end());
        ASSERT_EQ(markers.size(), 4U);
        for (const Marker& one : markers) {
            for (const Marker& other : markers) {
                const Row& a = rows->at(one.row);
                const Row& b = rows->at(other.row);
                const bool sameRecipe = a.workload.recipe == b.workload.recipe;
                EXPECT_EQ(one.style.ink == other.style.ink,
                          key == ColourBy::Device ? a.device->id == b.device->id : sameRecipe);
                EXPECT_EQ(one.style.shape == other.style.shape, sameRecipe);
            }
        }
    }
}

TEST(Roofline, ARecipeLooksTheSameWhateverElseIsPlotted) {
    const auto styleOfLast = [](const char* recipes) {
        const SharedScene scene =
            buildScene(predicted(std::string("gemm m=512 n=512 k=512 recipe=") + recipes), {});
        const MarkerStyle style = onlyPanel(scene).markers.back().style;
        return std::pair(style.ink, style.shape);
    };
    EXPECT_EQ(styleOfLast("int8"), styleOfLast("bf16,fp8-rowwise,int8"));
    EXPECT_NE(styleOfLast("int8"), styleOfLast("bf16"));
}

TEST(Roofline, JoinsSweepsAndLeadsFromBaselineToQuantizedAndFromUnfusedToFused) {
    const SharedRows sweep = predicted("gemm m=1..64 n=4096 k=4096 recipe=bf16,int8");
    const SharedScene scene = buildScene(sweep, {});
    const Panel& panel = onlyPanel(scene);
    EXPECT_EQ(
        std::ranges::count(panel.curves, 7U, [](const Curve& one) { return one.points.size(); }),
        2);
    ASSERT_EQ(panel.links.size(), 7U);
    for (const Link& link : panel.links) {
        const Workload& from = sweep->at(panel.markers[link.from].row).workload;
        const Workload& to = sweep->at(panel.markers[link.to].row).workload;
        EXPECT_EQ(from.gemm(), to.gemm());
        EXPECT_EQ(from.recipe->name + ">" + to.recipe->name, "bf16>int8");
    }

    const SharedScene fusion = buildScene(
        predicted(
            "conv cin=64 cout=64 size=56x56 kernel=3 recipe=int8 bias=1 fusion=fused,unfused"),
        {});
    EXPECT_THAT(fusion->seriesNames, ElementsAre("int8", "int8 unfused"));
    const Link& link = onlyPanel(fusion).links.at(0);
    EXPECT_LT(onlyPanel(fusion).markers[link.from].at.x, onlyPanel(fusion).markers[link.to].at.x);
}

TEST(Roofline, ShowsAProfiledKernelAtEachMemoryLevel) {
    Result kernel = timedResult("kernel flops=8000000 bytes=1000000 recipe=fp32", 1e-5);
    kernel.figures = {{figure::l2Bytes, 2e6}, {figure::l1Bytes, 8e6}};
    const SharedScene scene = buildScene(timedRows({kernel}), {});
    std::vector<double> intensities;
    for (const Marker& marker : onlyPanel(scene).markers)
        intensities.push_back(marker.at.x);
    EXPECT_THAT(intensities, ElementsAre(8, 4, 1));
}

TEST(Roofline, SearchDimsWhatDoesNotMatch) {
    const SharedRows rows = predicted("gemm m=16,32 n=64 k=64 recipe=bf16,int8");
    const SharedScene scene = buildScene(rows, {.filter = {"INT8  m=32"}});
    for (const Marker& marker : onlyPanel(scene).markers)
        EXPECT_EQ(marker.style.dimmed, marker.row != 3);
}

TEST(Labels, NeverOverlapOrLeaveThePlotAtAnySizeEvenWithHugeNames) {
    startApplication();
    std::vector<Row> rows = *resnetRows();
    ASSERT_EQ(rows.size(), 108U);
    for (std::size_t index = 0; index < rows.size(); index += 3)
        rows[index].workload.name = std::to_string(index) + std::string(500, 'W');
    const SharedScene scene = buildScene(shareRows(rows), {});
    for (const QSize size : {QSize(300, 200), QSize(820, 420), QSize(1600, 900)}) {
        QImage image(size, QImage::Format_RGB32);
        QPainter painter(&image);
        const QRectF area(image.rect());
        const std::vector<QPolygonF> labels = paintPanel(painter, PlotStyle(), onlyPanel(scene),
                                                         {*scene, scene->fitted(), area}, false)
                                                  .labels;
        EXPECT_GE(labels.size(), static_cast<std::size_t>(size.width() / 110));
        for (std::size_t one = 0; one < labels.size(); ++one) {
            EXPECT_TRUE(area.contains(labels[one].boundingRect()));
            for (std::size_t other = 0; other < one; ++other)
                EXPECT_FALSE(labels[one].intersects(labels[other]));
        }
    }
}

TEST(Axes, MapLogarithmicallyAndChooseRoundTicks) {
    const Projection projection(Scene(), {1, 100, 10, 1e4}, {10, 20, 200, 300});
    EXPECT_EQ(projection.pixel({10, 100}).toPoint(), QPoint(110, 220));
    EXPECT_NEAR(projection.data({210, 20}).y, 1e4, 1e-6);
    EXPECT_THAT(ticksFor({}, 0.05, 2e4, 8).labels,
                ElementsAre("0.1", "1", "10", "100", "1000", "10,000"));
    EXPECT_THAT(ticksFor({.unit = TickUnit::Seconds}, 9e-5, 2e-3, 3).labels,
                ElementsAre("100 µs", "1 ms"));
    EXPECT_THAT(ticksFor({}, 310, 345, 4).labels, ElementsAre("310", "320", "330", "340"));
    EXPECT_THAT(ticksFor({.scale = Scale::Log2}, 1, 64, 3).labels,
                ElementsAre("1", "4", "16", "64"));
}

TEST(Payoff, TracesALevelAsOneLine) {
    ValueGrid grid{{1, 2, 4, 8, 16}, {1, 2, 4, 8, 16}};
    for (const double y : grid.ys) {
        for (const double x : grid.xs)
            grid.values.push_back(std::log2(x * y));
    }
    const auto lines = contourLines(grid, 3.5);
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_EQ(lines[0].size(), 8U);
    for (const Xy point : lines[0])
        EXPECT_NEAR(std::log2(point.x * point.y), 3.5, 1e-9);
}

TEST(Payoff, HoldsThePredictedSpeedupsWithAPanelForEachDeviceThatRunsTheRecipe) {
    const SharedScene scene = buildScene(predicted("gemm m=64 n=4096 k=4096 recipe=fp8-rowwise",
                                                   {catalogued(), catalogued("a100-sxm-80gb")}),
                                         {.view = ViewKind::Payoff});
    EXPECT_FALSE(onlyPanel(scene).curves.empty());
    EXPECT_THAT(scene->notes,
                Contains(HasSubstr("No speed-up of fp8-rowwise can be estimated on A100")));
    const PlottedRecord cell = recordsOfKind(scene, "cell").at(5000);
    const Workload clicked = onlyPanel(scene).probe({*cell.x, *cell.y})->request.value();
    EXPECT_EQ(clicked.gemm().m, *cell.x);
    EXPECT_EQ(clicked.gemm().n, *cell.y);
    EXPECT_DOUBLE_EQ(predictRows({clicked}, {catalogued()})[0].speedup->value, *cell.value);
}

TEST(Sweep, SumsAModelsLayersByTheirCountsAndNamesTheRangesThatPay) {
    std::vector<Workload> layers = parseWorkloads("gemm m=1,512 n=14336 k=4096 name=up count=64");
    for (const Workload& layer : parseWorkloads("gemm m=1,512 n=512 k=512 name=small count=900"))
        layers.push_back(layer);
    const SharedScene scene =
        buildScene(shareRows(predictRows(layers, {catalogued()})), {.view = ViewKind::Sweep});
    EXPECT_THAT(scene->title, HasSubstr("all 2 layers"));
    const auto timeAt = [](double m, const std::string& recipe) {
        const std::string words = "gemm recipe=" + recipe + " m=" + std::to_string(std::llround(m));
        return 64 * predicted(words + " n=14336 k=4096")->front().estimate->seconds +
               900 * predicted(words + " n=512 k=512")->front().estimate->seconds;
    };
    const std::vector<PlottedRecord> curve = recordsOfKind(scene, "curve");
    const PlottedRecord& last = curve.back();
    EXPECT_NEAR(*last.y, timeAt(*last.x, "bf16") / timeAt(*last.x, "fp8-rowwise"), 1e-9);
    const std::vector<PlottedRecord> ranges = recordsOfKind(scene, "gaining-range");
    for (const PlottedRecord& point : curve) {
        const auto covers = [&](const PlottedRecord& range) {
            return range.low <= point.x && point.x <= range.high;
        };
        EXPECT_EQ(std::ranges::any_of(ranges, covers), *point.y > gainThreshold) << *point.x;
    }
    EXPECT_THAT(scene->findings, ElementsAre(StartsWith("By the estimate, fp8-rowwise on H100")));
}

TEST(Sweep, ShowsASpeedupAsMeasuredOnlyWhereBothSidesWere) {
    const SharedScene scene =
        buildScene(timedRows({timedResult("gemm m=8 n=512 k=512", 9e-6),
                              timedResult("gemm m=8 n=512 k=512 recipe=int8", 6e-6),
                              timedResult("gemm m=16 n=512 k=512 recipe=int8", 7e-6)}),
                   {.view = ViewKind::Sweep});
    ASSERT_EQ(onlyPanel(scene).markers.size(), 1U);
    EXPECT_DOUBLE_EQ(onlyPanel(scene).markers[0].at.y, 1.5);
    EXPECT_THAT(inputErrorOf([&] {
                    buildScene(scene->rows, {.view = ViewKind::Sweep, .xDimension = "cin"});
                }),
                HasSubstr("'cin' cannot vary"));
}

TEST(Breakdown, StacksMeasuredStagesAndNeverComparesThemWithAnEstimate) {
    Result quantized = timedResult("gemm m=512 n=512 k=512 recipe=int8", 10e-6);
    quantized.stages = {{"quantize", 3e-6}, {"gemm", 8e-6}};
    const SharedScene scene = buildScene(timedRows({quantized}), {.view = ViewKind::Breakdown});
    EXPECT_THAT(scene->y.categories, ElementsAre("bf16, estimate", "int8, measured"));
    const std::vector<Bar>& bars = onlyPanel(scene).bars;
    ASSERT_EQ(bars.size(), 3U);
    EXPECT_TRUE(bars[0].hollow);
    EXPECT_FALSE(bars[2].hollow);
    // The bar is as long as its label says, and its stages share it as 3 to 8.
    EXPECT_DOUBLE_EQ(bars[2].low.x, 10e-6 * 3 / 11);
    EXPECT_DOUBLE_EQ(bars[2].high.x, 10e-6);
    EXPECT_EQ(onlyPanel(scene).annotations.at(1).text, "10.00 µs");
}

TEST(Plots, GiveNoRatioOfAColdTimeAndAWarmOne) {
    const auto runOf = [](const char* recipe, double seconds, const char* cache) {
        return rafter::Run{{.deviceId = "h100-sxm", .conditions = {{"cache", cache}}},
                           {std::make_shared<const Result>(timedResult(
                               std::string("gemm m=512 n=512 k=512 recipe=") + recipe, seconds))}};
    };
    const auto ratios = [&](const char* cache) {
        const SharedRows rows = shareRows(
            rowsOfRuns(std::vector{runOf("bf16", 40e-6, "cold"), runOf("int8", 10e-6, cache)},
                       {catalogued()}));
        const SharedScene breakdown = buildScene(rows, {.view = ViewKind::Breakdown});
        const SharedScene roofline = buildScene(rows, {});
        std::vector texts{onlyPanel(breakdown).annotations.at(1).text};
        for (const Link& link : onlyPanel(roofline).links)
            texts.push_back(link.tag);
        return texts;
    };
    EXPECT_THAT(ratios("cold"), ElementsAre("10.00 µs, 4.00×", "4.00×"));
    EXPECT_THAT(ratios("warm"), ElementsAre("10.00 µs"));
}

TEST(Sweep, OfTooManyRecipesKeepsTheNarrowestAndNamesTheRest) {
    const SharedScene scene = buildScene(
        predicted("gemm m=64 n=4096 k=4096 "
                  "recipe=fp32,tf32,fp16,bf16,int8,fp8-tensorwise,fp8-rowwise,mxfp8,nvfp4,w4a16",
                  {catalogued("b200")}),
        {.view = ViewKind::Sweep});
    EXPECT_THAT(scene->seriesNames, testing::IsSupersetOf({"nvfp4", "w4a16"}));
    EXPECT_THAT(scene->notes, Contains(testing::EndsWith("lack of room: tf32 and fp32.")));
}

TEST(Accuracy, ReportsTheMedianError) {
    std::vector<Result> results;
    for (const auto& [m, ratio] : {std::pair("1", 1.1), {"64", 0.8}, {"512", 1.5}}) {
        const std::string words = std::string("gemm n=4096 k=4096 m=") + m;
        results.push_back(timedResult(words, predicted(words)->front().estimate->seconds / ratio));
    }
    EXPECT_THAT(buildScene(timedRows(results), {.view = ViewKind::Accuracy})->subtitle,
                StartsWith("3 points: median error 20.0%"));
}

TEST(Sweep, CountsTokensInPlainEnglish) {
    const SharedScene scene = buildScene(
        predicted("moe tokens=64 hidden=8192 inter=16384 experts=8 topk=2 recipe=bf16,fp8-block"),
        {.view = ViewKind::Sweep});
    EXPECT_THAT(scene->findings,
                ElementsAre(testing::ContainsRegex("at (no|every) number of tokens from 1")));
}

TEST(Bandwidth, NamesTheLinkAsAnAllReducesLimit) {
    const SharedScene scene =
        buildScene(predicted("allreduce bytes=100M devices=8"), {.view = ViewKind::Bandwidth});
    EXPECT_EQ(scene->subtitle, "1 point whose bound is set by the link");
}

TEST(Bandwidth, ClaimsNoLimitOrRecipeForAKernelWhoseFlopsAreUnknown) {
    const SharedScene scene =
        buildScene(timedRows({timedResult("kernel flops=unknown bytes=1000000", 1e-5),
                              timedResult("kernel flops=10 bytes=2000000 recipe=fp32", 1e-5)}),
                   {.view = ViewKind::Bandwidth});
    EXPECT_EQ(scene->subtitle, "2 points");
    const std::vector<Marker>& markers = onlyPanel(scene).markers;
    EXPECT_NE(markers.at(0).style.ink, markers.at(1).style.ink);
}

TEST(Bandwidth, PlotsAnObserverAtItsTensorsSizeAndMarksTheCache) {
    const SharedScene scene =
        buildScene(timedRows({timedResult("observer kind=histogram shape=1000x1000", 1e-5)}),
                   {.view = ViewKind::Bandwidth});
    EXPECT_EQ(onlyPanel(scene).markers.at(0).at.x, 4e6);
    EXPECT_DOUBLE_EQ(onlyPanel(scene).markers.at(0).at.y, scene->rows->front().bytes / 1e-5);
    EXPECT_THAT(lineLabels(scene), Contains(StartsWith("L2 holds")));
}

TEST(Histogram, KeepsEveryCountAndShowsEachObserversRange) {
    TensorReport report{.valueCount = 2048ULL << 25,
                        .histogram = {-1, 3, std::vector<std::uint64_t>(2048, 1 << 25)}};
    report.observers.push_back(
        {.observation = {.rangeMin = {-0.5F}, .rangeMax = {2}}, .sqnrDb = 40});
    const SharedScene scene = histogramScene(report);
    double total = 0;
    for (const PlottedRecord& bin : recordsOfKind(scene, "bin"))
        total += *bin.y;
    EXPECT_EQ(total, static_cast<double>(report.valueCount));
    EXPECT_EQ(recordsOfKind(scene, "range").at(0).high, 2);
    report.histogram = {5, 5, {7}};
    EXPECT_LT(histogramScene(report)->x.low, 5);
}

TEST(Views, NameABasisOnceWhereOnlySomeEstimatesHaveACaveat) {
    EXPECT_EQ(basisNote({{"oneDNN", false, true}, {"oneDNN"}, {"cuBLAS", true}}),
              "Estimates: cuBLAS; beyond the measured sizes; oneDNN; for some, the penalty for "
              "unaligned rows is assumed.");
}

TEST(Views, SayWhatToDoWhenEmpty) {
    for (const std::string& name : namesOf(ViewKind{})) {
        const SharedScene scene = buildScene(nullptr, {.view = fromName<ViewKind>(name).value()});
        EXPECT_TRUE(scene->isEmpty());
        EXPECT_THAT(scene->hint, testing::ContainsRegex("Add|Measure")) << name;
    }
}

} // namespace
} // namespace rafter::test
