#include "core/base/files.h"
#include "core/plot/export.h"
#include "core/plot/html_page.h"
#include "core/plot/report.h"
#include "core/service/serving.h"
#include "core/session/session.h"
#include "tests/plot/sample_rows.h"

#include <QPainter>
#include <QSvgRenderer>
#include <QXmlStreamReader>

#include <locale>
#include <nlohmann/json.hpp>

namespace rafter::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::vector<std::string> svgTexts(const std::string& svg) {
    QXmlStreamReader reader(QByteArray::fromStdString(svg));
    std::vector<std::string> texts;
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
            texts.push_back(reader.readElementText().toStdString());
    }
    EXPECT_FALSE(reader.hasError()) << reader.errorString().toStdString();
    return texts;
}

SharedRows awkwardlyNamedRows() {
    std::vector<Row> rows = *timedRows({timedResult("gemm m=1 n=4096 k=4096", 2e-5),
                                        timedResult("gemm m=64 n=4096 k=4096", 2.5e-5),
                                        timedResult("gemm m=4096 n=4096 k=2048", 1.5e-4)});
    rows[0].workload.name = "=1+1";
    rows[1].workload.name = "<b>bold</b> & \x01";
    rows[2].workload.name = std::string(500, 'x');
    return shareRows(rows);
}

TEST(Export, SvgHasRealTextAndNoBitmapInAnyView) {
    const auto session = std::make_shared<SessionData>(SessionData{
        .devices = {Catalogue::builtIn().get("h100-sxm")},
        .shownDeviceIds = {"h100-sxm"},
        .settings = {{setting::serving,
                      servingSetting({"<b>model", readFile(dataPath("window/config.json"))})}}});
    for (const std::string& view : namesOf(ViewKind{})) {
        const SharedScene scene = buildScene(
            awkwardlyNamedRows(), {.view = fromName<ViewKind>(view).value(), .session = session});
        const std::string svg = renderFigure(scene, FigureFormat::Svg, {.title = "<i>a & b"});
        EXPECT_THAT(svgTexts(svg), Contains("<i>a & b")) << view;
        EXPECT_THAT(svgTexts(svg), Contains(scene->x.title)) << view;
        EXPECT_THAT(svg, Not(HasSubstr("<image"))) << view;
    }
}

TEST(Export, ZoomedSvgStaysInsideItsAxes) {
    const SharedScene scene = buildScene(resnetRows(), {});
    const ExportOptions options{.viewport = Viewport{60, 200, 5e12, 4e13}};
    QSvgRenderer renderer(
        QByteArray::fromStdString(renderFigure(scene, FigureFormat::Svg, options)));
    QImage image(options.size, QImage::Format_RGB32);
    QPainter painter(&image);
    renderer.render(&painter);
    const auto colouredIn = [&](const QRect& part) {
        int count = 0;
        for (int y = part.top(); y <= part.bottom(); ++y) {
            for (int x = part.left(); x <= part.right(); ++x)
                count += image.pixelColor(x, y).hsvSaturation() > 150 &&
                         image.pixelColor(x, y).value() > 150;
        }
        return count;
    };
    EXPECT_GT(colouredIn({100, 120, 700, 300}), 50);
    EXPECT_EQ(colouredIn({0, 100, 45, 460}), 0);
    EXPECT_EQ(colouredIn({885, 100, 15, 460}), 0);
    EXPECT_EQ(colouredIn({0, 515, 900, 45}), 0);
}

TEST(Export, HonoursSizeResolutionAndTheme) {
    const SharedScene scene = buildScene(awkwardlyNamedRows(), {});
    const QImage image = QImage::fromData(QByteArray::fromStdString(renderFigure(
        scene, FigureFormat::Png, {.size = {480, 384}, .dpi = 300, .theme = Theme::Dark})));
    EXPECT_EQ(image.size(), QSize(1500, 1200));
    EXPECT_EQ(qRound(image.dotsPerMeterX() * 0.0254), 300);
    EXPECT_LT(image.pixelColor(1499, 1199).lightness(), 60);
    const QImage margin = renderImage(scene, {.dpi = 48}).copy(446, 0, 4, 280);
    EXPECT_TRUE(margin.allGray()) << "a small image is shrunk, not cropped";
    const std::string pdf = renderFigure(scene, FigureFormat::Pdf, {.size = {480, 384}});
    EXPECT_THAT(pdf, testing::ContainsRegex("^%PDF"));
    EXPECT_NE(pdf.find("/MediaBox [0 0 360"), std::string::npos);
    EXPECT_NE(pdf.find("/FontFile2"), std::string::npos);
    EXPECT_EQ(pdf.find("/Subtype /Image"), std::string::npos);
}

TEST(Export, PlottedDataHasPointsRoofsAndWholeNamesAsText) {
    const std::string csv = renderFigure(buildScene(awkwardlyNamedRows(), {}), FigureFormat::Csv);
    EXPECT_THAT(csv,
                StartsWith("kind,series,name,workload,device,source,intensity,flops_per_second,"));
    EXPECT_THAT(csv, HasSubstr("," + std::string(500, 'x') + ","));
    EXPECT_THAT(csv, Not(HasSubstr(",=1+1")));
    EXPECT_THAT(csv, HasSubstr("\nmemory-roof,,dram,,h100-sxm,datasheet,,,335"));
    EXPECT_THAT(csv, HasSubstr("\nridge,,bf16,,h100-sxm,datasheet,295."));
}

TEST(Export, IsTheSameUnderACommaDecimalLocale) {
    struct CommaDecimals : std::numpunct<char> {
        char do_decimal_point() const override { return ','; }
        char do_thousands_sep() const override { return '.'; }
        std::string do_grouping() const override { return "\3"; }
    };
    const auto everything = [] {
        const SharedScene scene = buildScene(awkwardlyNamedRows(), {});
        return renderFigure(scene, FigureFormat::Svg) + renderFigure(scene, FigureFormat::Csv) +
               reportHtml({.rows = scene->rows}, {});
    };
    const std::string plain = everything();
    const std::locale before = std::locale::global({std::locale::classic(), new CommaDecimals});
    QLocale::setDefault(QLocale::German);
    EXPECT_TRUE(everything() == plain);
    QLocale::setDefault(QLocale::c());
    std::locale::global(before);
}

TEST(Export, AFailureLeavesTheOldFile) {
    const ScratchDirectory folder;
    const auto path = folder.write("plot.png", "old");
    const SharedScene scene = buildScene(awkwardlyNamedRows(), {});
    EXPECT_THAT(
        inputErrorOf([&] { exportFigure(scene, path, {.size = {8000, 8000}, .dpi = 1200}); }),
        HasSubstr("too large"));
    EXPECT_EQ(readFile(path), "old");
    EXPECT_THAT(inputErrorOf([&] { exportFigure(scene, folder / "plot.bmp"); }), HasSubstr(".svg"));
}

TEST(Report, IsSelfContainedAndKeepsNamesAsText) {
    const ScratchDirectory folder;
    const SharedRows rows = awkwardlyNamedRows();
    writeReport({.title = "<script>x</script>",
                 .rows = rows,
                 .figures = {{}},
                 .comparison = RunComparison{"Twice", compareRows(*rows, *rows)}},
                folder / "report.html");
    const std::string html = readFile(folder / "report.html");
    for (const char* part : {"<svg", ">Advice<", ">Results<", ">Comparison<", ">Conditions<",
                             "<td>cold</td>", "<td>=1+1</td>", "&lt;b&gt;bold"})
        EXPECT_NE(html.find(part), std::string::npos) << part;
    for (const char* part : {"<script", "<b>", "src=", "<link", "url(", "href=\"http"})
        EXPECT_EQ(html.find(part), std::string::npos) << part;
}

TEST(Report, ShowsCommandsAsCode) {
    HtmlPage page("Title", "Byline");
    page.addParagraph("Run `rafter show <file>` next.");
    EXPECT_THAT(page.html(), HasSubstr("<p>Run <code>rafter show &lt;file&gt;</code> next.</p>"));
}

class ExportCommand : public testing::Test {
protected:
    void SetUp() override {
        Session session = Session::open(m_folder / "s.rafter", Session::Access::Create);
        session.showDevice(catalogued());
        session.addMissingWorkloads(
            parseWorkloads("gemm m=1,512 n=4096 k=4096 recipe=bf16,int8 name=proj"));
    }

    Finished run(const std::string& output, std::vector<std::string> more = {}) const {
        more.insert(more.begin(), {"export", m_folder / "s.rafter", "-o", m_folder / output});
        return runRafter(more);
    }

    ScratchDirectory m_folder;
};

TEST_F(ExportCommand, WritesFiguresRowsAndPlottedNumbers) {
    EXPECT_EQ(run("a.png", {"--size", "400x300", "--dpi", "96"}).exitStatus, 0);
    EXPECT_EQ(QImage(QString::fromStdString(m_folder / "a.png")).size(), QSize(400, 300));
    EXPECT_EQ(run("rows.json").exitStatus, 0);
    EXPECT_EQ(readFile(m_folder / "rows.json"),
              runRafter({"show", m_folder / "s.rafter", "--format", "json"}).out);
    const Finished sweep =
        run("k.csv", {"--view", "sweep", "--workload", "proj", "--x", "k", "--device", "h200-sxm"});
    EXPECT_THAT(sweep.err, HasSubstr("int8 on H200"));
    EXPECT_THAT(readFile(m_folder / "k.csv"), HasSubstr("source,k,speedup,"));
}

TEST_F(ExportCommand, NamesTheCauseOfBadInputAndWritesNothing) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"--size", "big"}, "900x560"},
        {{"--size", "10x10"}, "320x240"},
        {{"--hide", "drum"}, "dram"},
        {{"--x", "m"}, "--view payoff"},
        {{"--view", "sweep", "--workload", "prof"}, "Did you mean 'proj'?"},
        {{"--view", "payoff", "--x", "m", "--y", "m"}, "two different dimensions"},
        {{"--view", "accuracy"}, "Measure some workloads"}};
    for (const auto& [arguments, cause] : cases) {
        const Finished finished = run("a.svg", arguments);
        EXPECT_EQ(finished.exitStatus, 2);
        EXPECT_THAT(finished.err, HasSubstr(cause));
    }
    EXPECT_FALSE(std::filesystem::exists(m_folder / "a.svg"));
}

TEST_F(ExportCommand, HonoursTheSettingsThatTheSessionKeeps) {
    Session::open(m_folder / "s.rafter", Session::Access::Write).setSetting("baseline", "fp32");
    const auto speedupOfBf16 = [&](const std::vector<std::string>& more) {
        run("rows.json", more);
        return nlohmann::json::parse(readFile(m_folder / "rows.json"))[0]["speedup"].get<double>();
    };
    EXPECT_GT(speedupOfBf16({}), 1.2);
    EXPECT_EQ(speedupOfBf16({"--baseline", "bf16"}), 1);
}

TEST_F(ExportCommand, AReportTakesEachTokenCountOfAModelByItself) {
    const std::string session = m_folder / "llama.rafter";
    runRafter({"advise", "--from", dataPath("window/config.json"), "tokens=1,16,256",
               "recipe=bf16,fp8-rowwise", "--device", "h100-sxm", "--session", session});
    ASSERT_EQ(runRafter({"export", session, "-o", m_folder / "llama.html"}).exitStatus, 0);
    EXPECT_THAT(readFile(m_folder / "llama.html"), HasSubstr("16.1 GB"));
}

TEST_F(ExportCommand, ComparesAndColoursRuns) {
    for (const double seconds : {1e-3, 2e-3}) {
        Session::open(m_folder / "s.rafter", Session::Access::Write)
            .addRun({{.deviceId = "h100-sxm"},
                     {std::make_shared<Result>(
                         timedResult("gemm m=1 n=4096 k=4096 recipe=bf16 name=proj", seconds))}});
    }
    run("report.html");
    EXPECT_THAT(readFile(m_folder / "report.html"),
                testing::AllOf(HasSubstr("Run 1 against run 2"), HasSubstr("+100.0%")));
    run("runs.svg", {"--colour-by", "run"});
    EXPECT_THAT(readFile(m_folder / "runs.svg"),
                testing::AllOf(HasSubstr(">run 1"), HasSubstr(">run 2")));
}

TEST_F(ExportCommand, ASweepTellsAClearGainFromOneThatIsTooCloseToCall) {
    const auto findingOn = [&](const char* device) {
        return run("sweep.csv", {"--view", "sweep", "--recipe", "fp8-rowwise", "--device", device})
            .err;
    };
    EXPECT_THAT(findingOn("h100-sxm"), HasSubstr("pays clearly at m = "));
    EXPECT_THAT(findingOn("mi325x"), HasSubstr("too close to call"));
}

} // namespace
} // namespace rafter::test
