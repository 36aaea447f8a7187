// The window and the command line, on one session.
#include "app/gui/common/text.h"
#include "app/targets/saved_targets.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "tests/window/window_fixture.h"

#include <QAbstractItemView>
#include <QListWidget>

namespace rafter::gui {
namespace {

// Without the spaces that align a table.
std::string packed(std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    return text;
}

class Fronts : public Window {
protected:
    // Imported and measured times, lowered convolutions, and a baseline that is no device's own.
    void SetUp() override {
        const std::string conv =
            "conv cin=16 cout=32 size=8x8 kernel=1 lowering=conv,gemm recipe=fp32,int8";
        print({"predict", conv, "--device", "h100-sxm", "--baseline", "fp32", "--fuse-previous",
               "--session", m_path});
        print({"import", test::dataPath("import/table/timings.csv"), "--device", "l4", "--session",
               m_path});
        print({"measure", conv, "--on", "cpu", "--deadline", "0.002", "--session", m_path});
        Window::SetUp();
        start(m_path);
    }

    static std::string print(std::vector<std::string> arguments) {
        const test::Finished finished = test::runRafter(std::move(arguments));
        EXPECT_EQ(finished.exitStatus, 0) << finished.err;
        return finished.out;
    }

    std::string packedTable(const QString& name) const {
        std::string text;
        const QAbstractItemModel* model =
            isShown(name) ? shown<QAbstractItemView>(name).model() : nullptr;
        for (int row = 0; model && row < model->rowCount(); ++row) {
            for (int column = 0; column < model->columnCount(); ++column)
                text += model->index(row, column).data().toString().toStdString();
        }
        return packed(text);
    }

    std::string m_path = m_folder / "both.rafter";
};

TEST_F(Fronts, GiveTheSameRowsAdviceAndComparison) {

    press({"F5"});
    ASSERT_THAT(bannerText(), testing::HasSubstr("measured and verified"));

    trigger("export.json");
    answerFileDialog(m_folder / "rows.json");
    waitFor("the rows", [this] { return exists(m_folder / "rows.json"); });
    EXPECT_EQ(readFile(m_folder / "rows.json"), print({"show", m_path, "--format", "json"}));
    EXPECT_GT(rowCount(), 12);

    trigger("view.Runs");
    EXPECT_EQ(rowCount("comparison"), 4);
    EXPECT_THAT(packed(print({"compare", m_path})), testing::EndsWith(packedTable("comparison")));

    // The terminal has each section's answer or title, headings, table and sentences, and nothing
    // else.
    trigger("view.Advice");
    std::string rest = packed(print({"advise", "--from", m_path, "--explain"}));
    showTab("adviceParts", "Tables and Reasons");
    auto& titles = shown<QListWidget>("adviceSections");
    ASSERT_GT(titles.count(), 10);
    for (int index = 0; index < titles.count(); ++index) {
        titles.setCurrentRow(index);
        const std::string title =
            packed(index == 0 ? textOf("adviceAnswer") : titles.item(index)->text().toStdString());
        ASSERT_THAT(rest, testing::StartsWith(title));
        const std::string body =
            packedTable("adviceTable") +
            (isShown("adviceTableText") ? packed(textOf("adviceTableText")) : "");
        const std::size_t at = rest.find(body);
        ASSERT_LT(at, title.size() + 100) << body << "\nis not at the start of\n" << rest;
        rest.erase(0, at + body.size());
    }
    EXPECT_EQ(rest, "");
}

TEST_F(Fronts, ResumeEachOthersWorkOnThisComputer) {
    saveTargets(
        {{.name = "This computer", .on = "cpu", .workerPath = test::undisturbedWorker(m_folder)}});
    press({"F5"});
    ASSERT_THAT(bannerText(), testing::HasSubstr("measured and verified"));
    const std::filesystem::path copy = m_folder / "copy.rafter";
    copy_file(m_path, copy);
    const test::Finished resumed =
        test::runRafter({"measure", "conv cin=16 cout=32 size=8x8 kernel=1 recipe=fp32", "--on",
                         "cpu", "--resume", "--session", copy});
    EXPECT_THAT(resumed.err, testing::HasSubstr("1 of 1 cases on cpu are in the session"));
    EXPECT_THAT(resumed.err, testing::Not(testing::HasSubstr("and not from")));
}

TEST_F(Window, SharesItsTargetsWithTheCommandLine) {
    saveTargets({{.name = "From the window", .on = "cpu"}});
    const test::Finished listed = test::runRafter({"targets", "--save", "Typed", "--on", "cuda:1"});
    EXPECT_THAT(listed.out, testing::HasSubstr("From the window"));
    trigger("measure.targets");
    EXPECT_EQ(shown<QListWidget>("targets").count(), 2);
}

} // namespace
} // namespace rafter::gui
