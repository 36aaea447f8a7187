#include "app/gui/common/text.h"
#include "app/gui/measure/target_settings.h"
#include "core/base/files.h"
#include "core/session/model_record.h"
#include "core/session/session.h"
#include "core/workload/words.h"
#include "tests/window/window_fixture.h"

#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QListWidget>
#include <QMessageBox>

namespace rafter::gui {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string npyOf(const std::vector<float>& values) {
    std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, " +
                         std::to_string(values.size() / 2) + "), }";
    header.resize(117, ' ');
    return std::string("\x93NUMPY\x01\0\x76\0", 10) + header + '\n' +
           std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

TEST_F(Window, GoesFromAShapeToTheReopenedFileWhenIdle) {
    addByWords("gemm m=64 n=128 k=256 recipe=fp32,int8");
    trigger("measure.trace");
    answerFileDialog(m_folder / "trace.json");
    EXPECT_THAT(session().shownDeviceIds, ElementsAre("cpu"));
    EXPECT_THAT(readFile(m_folder / "trace.json"), HasSubstr("traceEvents"));
    const std::string measured = cellText(1, "Measured");
    ASSERT_NE(measured, "");
    saveAs(m_folder / "one.rafter");
    addByWords("gemm m=1 n=128 k=256");
    press({"Shift+F5"});
    ASSERT_EQ(session().runs.size(), 2U);
    // Where the machine's speed moved between the first two cases, their baseline is timed again.
    std::vector<std::string> askedFor;
    for (const auto& result : session().runs[1].results) {
        if (!result->isOnlyBaseline)
            askedFor.push_back(toWords(result->workload));
    }
    EXPECT_THAT(askedFor, ElementsAre("gemm m=1 n=128 k=256 recipe=fp32"));

    start(m_folder / "one.rafter");
    EXPECT_EQ(rowCount(), 3);
    EXPECT_EQ(cellText(1, "Measured"), measured);
    EXPECT_TRUE(plot().figure()->positionOfRow(1));
    type("search", "int8");
    trigger("export.csv");
    answerFileDialog(m_folder / "rows.csv");
    const std::string csv = readFile(m_folder / "rows.csv");
    EXPECT_EQ(std::ranges::count(csv, '\n'), 2);
    EXPECT_THAT(csv, HasSubstr("recipe=int8"));
}

TEST_F(Window, StopKeepsTheResultsThatArrived) {
    addByWords("gemm m=1..2000+1 n=64 k=64 recipe=fp32");
    saveAs(m_folder / "long.rafter");
    m_window->bench().action("measure.all")->trigger();
    waitFor("a point", [this] { return store().current()->measuredCount > 0; });
    EXPECT_TRUE(m_window->bench().jobs.isBusy());
    EXPECT_FALSE(
        Session::open(m_folder / "long.rafter", Session::Access::Read).data().runs.empty());
    trigger("measure.stop");
    EXPECT_THAT(bannerText(), HasSubstr("Stopped"));
    EXPECT_LT(session().runs.at(0).results.size(), 2000U);
    EXPECT_EQ(store().current()->measuredCount, session().runs[0].results.size());
}

TEST_F(Window, TestsATargetAndMeasuresOnSeveral) {
    trigger("measure.targets");
    click("test");
    waitFor("the answer", [this] { return shown("test").isEnabled(); });
    EXPECT_THAT(textOf("log"), HasSubstr("rafter-cpu"));
    click("addTarget");
    type("name", "Broken");
    type("worker", pathText(m_folder / "no-such-worker"));
    shown<QDialog>("targetsDialog").accept();
    tickDevice("targets", "Broken");
    ASSERT_EQ(chosenTargets().size(), 2U);

    addByWords("gemm m=8 n=8 k=8");
    press({"F5"});
    EXPECT_THAT(bannerText(),
                testing::AllOf(HasSubstr("1 case measured"), HasSubstr("no-such-worker")));
}

TEST_F(Window, AsksBeforeDroppingUntitledWork) {
    addByWords("gemm m=1 n=2 k=3");
    m_window->close();
    shown<QMessageBox>("saveQuestion").button(QMessageBox::Cancel)->click();
    settle();
    ASSERT_TRUE(m_window->isVisible());

    m_window->close();
    shown<QMessageBox>("saveQuestion").button(QMessageBox::Save)->click();
    answerFileDialog(m_folder / "kept");
    waitFor("the window to close", [this] { return !m_window->isVisible(); });
    EXPECT_EQ(Session::open(m_folder / "kept.rafter", Session::Access::Read).data().entries.size(),
              1U);
}

TEST_F(Window, OffersUnsavedWorkBackAfterACrashButNotTheExample) {
    // A crash leaves the recovery file behind, unlocked.
    const auto leaveBehind = [this](const std::string& name) {
        const std::filesystem::path file = m_window->bench().document.snapshot()->path;
        std::filesystem::copy_file(file, file.parent_path() / name);
    };
    leaveBehind("2.rafter");
    addByWords("gemm m=1 n=2 k=3");
    leaveBehind("1.rafter");

    start();
    EXPECT_THAT(bannerText(), HasSubstr("1 workload and 0 runs"));
    takeOffer("Restore");
    EXPECT_THAT(entryWords(), ElementsAre("gemm m=1 n=2 k=3"));
    EXPECT_TRUE(m_window->isWindowModified());
    EXPECT_THAT(Session::recoverable(test::recoveryFolder()), ElementsAre());
}

TEST_F(Window, OpensALockedSessionForReadingAndSavesACopy) {
    Session other = Session::open(m_folder / "busy.rafter", Session::Access::Create);
    other.addMissingWorkloads(parseWorkloads("gemm m=1 n=2 k=3"));
    drop({other.path()});
    EXPECT_THAT(bannerText(), HasSubstr("reading only"));
    addByWords("gemm m=4 n=5 k=6");
    EXPECT_EQ(session().entries.size(), 1U);

    takeOffer("Save As…");
    answerFileDialog(m_folder / "copy.rafter");
    addByWords("gemm m=4 n=5 k=6");
    EXPECT_EQ(session().entries.size(), 2U);
}

TEST_F(Window, ADamagedFileGetsABannerAndCostsNothing) {
    addByWords("gemm m=1 n=2 k=3");
    saveAs(m_folder / "good.rafter");
    const auto damaged =
        m_folder.write("bad.rafter", readFile(m_folder / "good.rafter").substr(0, 5000));
    drop({damaged});
    EXPECT_THAT(bannerText(), HasSubstr("bad.rafter"));
    EXPECT_EQ(QApplication::activeModalWidget(), nullptr);
    EXPECT_EQ(rowCount(), 1);

    start(damaged);
    EXPECT_THAT(bannerText(), HasSubstr("bad.rafter"));
    EXPECT_EQ(std::filesystem::file_size(damaged), 5000U);
}

TEST_F(Window, TakesATablePastedFromASpreadsheet) {
    QApplication::clipboard()->setText("M\tN\tK\n16\t4,096\t512\n32\t64\t64\n");
    press({"Ctrl+V"});
    EXPECT_EQ(textOf("summary"), "2 workloads");
    acceptDialog();
    EXPECT_THAT(entryWords(), ElementsAre("gemm m=16 n=4096 k=512", "gemm m=32 n=64 k=64"));
}

TEST_F(Window, ImportsTimingsInPlaceOfTheExample) {
    drop({m_folder.write("mine.csv",
                         "m,n,k,recipe,time_us,provider\n4096,4096,4096,bf16,277.8,triton\n")});
    shown<QComboBox>("device").setCurrentText("NVIDIA H100 SXM");
    settle();
    acceptDialog();
    ASSERT_EQ(rowCount(), 1);
    EXPECT_EQ(cellText(0, "% of roof"), "50.0%");
    takeOffer("Advice");
    showTab("adviceParts", "Tables and Reasons");
    QTest::keyClicks(&shown("adviceSections"), "Time");
    EXPECT_EQ(cellText(0, "time", "adviceTable"), "277.8 µs");
    trigger("view.Roofline");

    press({"Ctrl+Z"});
    EXPECT_TRUE(session().runs.empty());
    EXPECT_EQ(rowCount(), 40);
    press({"Ctrl+Y"});
    EXPECT_EQ(cellText(0, "% of roof"), "50.0%");
}

TEST_F(Window, ImportsRatesFromATableThatSeemsToHoldOnlyShapes) {
    drop({m_folder.write("triton.csv", "M,N,K,Triton\n1000,1000,1000,100\n")});
    click("readTimes");
    type("unit", "tflops");
    type("words", "recipe=fp16");
    shown<QComboBox>("device").setCurrentText("NVIDIA H100 SXM");
    settle();
    acceptDialog();
    ASSERT_EQ(rowCount(), 1);
    EXPECT_EQ(cellText(0, "Measured"), "20.00 µs");
}

TEST_F(Window, JoinsAGraphsReplayToTheTraceOfItsCapture) {
    drop({m_folder.write("replay.json", R"({"deviceProperties": [{"id": 0, "name": "NVIDIA L4"}],
        "traceEvents": [
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaGraphLaunch", "ts": 1, "dur": 1, "args": {"correlation": 1}},
        {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 9, "dur": 14, "args": {"correlation": 1, "stream": 7}}]})")});
    EXPECT_THAT(textOf("notes"), testing::HasSubstr("no shapes"));
    const auto capture = m_folder.write("capture.json", R"({"traceEvents": [
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaStreamBeginCapture", "ts": 1, "dur": 1, "args": {"correlation": 1}},
        {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "ts": 3, "dur": 4,
         "args": {"Input Dims": [[8, 64], [64, 256]], "Input type": ["c10::Half", "c10::Half"]}},
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": 4, "dur": 1, "args": {"correlation": 2}},
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaStreamEndCapture", "ts": 8, "dur": 1, "args": {"correlation": 3}}]})");
    type("graphCapture", QString::fromStdString(capture.string()));
    acceptDialog();
    ASSERT_EQ(rowCount(), 1);
    EXPECT_EQ(cellText(0, "Measured"), "14.00 µs");
}

TEST_F(Window, AdvisesOnAModelAfterReopeningAndHonoursTheSqnrFloor) {
    drop({test::dataPath("window/config.json")});
    type("tokens", "4096");
    click("recipe.fp8-rowwise");
    acceptDialog();
    saveAs(m_folder / "llama.rafter");
    start(m_folder / "llama.rafter");
    trigger("view.Advice");
    EXPECT_THAT(textOf("adviceAnswer"), testing::StartsWith("Use fp8-rowwise on h100-sxm"));
    showTab("adviceParts", "Tables and Reasons");
    auto& sections = shown<QListWidget>("adviceSections");
    sections.setCurrentItem(sections.findItems("Layers on", Qt::MatchStartsWith).at(0));
    EXPECT_EQ(cellText(0, "tokens", "adviceTable"), "4096");
    EXPECT_EQ(cellText(0, "best recipe", "adviceTable"), "fp8-rowwise");
    click("useMinSqnr");
    shown<QDoubleSpinBox>("minSqnr").setValue(60);
    settle();
    EXPECT_EQ(cellText(0, "verdict", "adviceTable"), "leave alone");
}

TEST_F(Window, ObservesDroppedTensors) {
    drop({m_folder.write("a.npy", npyOf({-1, 0, 2, 3})),
          m_folder.write("b.npy", npyOf({0, 1, 2, 9}))});
    EXPECT_EQ(textOf("tensorCaption"), "a.npy and 1 more file: 8 values");
    showTab("tensorParts", "Observers");
    EXPECT_EQ(rowCount("observers"), 5);
    showTab("tensorParts", "Recipes");
    EXPECT_GT(rowCount("recipes"), 3);

    // The results outlive the files.
    saveAs(m_folder / "tensors.rafter");
    std::filesystem::remove(m_folder / "a.npy");
    reopen(m_folder / "tensors.rafter");
    EXPECT_EQ(textOf("tensorCaption"), "a.npy and 1 more file: 8 values");
    showTab("tensorParts", "Observers");
    EXPECT_EQ(rowCount("observers"), 5);
}

TEST_F(Window, OpensTheExampleThatWasMeasuredOnAnH100) {
    trigger("file.example.2");
    EXPECT_THAT(session().shownDeviceIds, ElementsAre("h100-sxm"));
    EXPECT_GT(store().current()->measuredCount, 30U);
    for (const Row& row : store().rows())
        EXPECT_LT(row.fractionOfRoof().value(), 1); // the datasheet's roofs hold
}

TEST_F(Window, StartsOnTheTensorThatItIsGiven) {
    start(m_folder.write("a.npy", npyOf({-1, 0, 2, 3})));
    EXPECT_EQ(textOf("tensorCaption"), "a.npy: 4 values");
}

TEST_F(Window, LoadsADroppedDeviceFile) {
    drop({m_folder.write("mine.json", R"({"id": "mine", "based_on": "h100-sxm",
                                          "bandwidth_gb_per_s": {"dram": 1000}})")});
    EXPECT_THAT(session().shownDeviceIds, ElementsAre("h100-sxm", "mine"));
    drop({m_folder.write("mine.json", R"({"id": "mine", "based_on": "h100-sxm",
                                          "bandwidth_gb_per_s": {"dram": 2000}})")});
    trigger("edit.undo");
    EXPECT_EQ(findRoof(*deviceWithId(session().devices, "mine"), "dram")->perSecond, 1e12);
}

TEST_F(Window, UndoingAModelTakesItOutOfTheAdvice) {
    drop({test::dataPath("window/config.json")});
    acceptDialog();
    ASSERT_EQ(recordedModels(session()).size(), 1U);
    trigger("edit.undo");
    EXPECT_THAT(recordedModels(session()), ElementsAre());
}

} // namespace
} // namespace rafter::gui
