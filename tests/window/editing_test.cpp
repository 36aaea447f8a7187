#include "app/gui/common/text.h"
#include "app/gui/common/word_completion.h"
#include "core/workload/words.h"
#include "tests/window/window_fixture.h"

#include <QAccessible>
#include <QClipboard>
#include <QSlider>

#include <random>

namespace rafter::gui {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> suggestionsFor(const QString& line) {
    std::vector<std::string> texts;
    for (const WordSuggestion& suggestion :
         completeWords(line, static_cast<int>(line.size())).suggestions)
        texts.push_back(suggestion.text.toStdString());
    return texts;
}

TEST(WordCompletion, OffersOperationsThenMissingWordsThenValues) {
    EXPECT_THAT(suggestionsFor("co"), ElementsAre("conv "));
    EXPECT_THAT(suggestionsFor("conv cin=3 c"), ElementsAre("cout=", "count="));
    EXPECT_THAT(suggestionsFor("gemm recipe=bf16,mx"), ElementsAre("mxfp8", "mxfp4"));
    EXPECT_THAT(suggestionsFor("gemm name=\"a re"), ElementsAre());
}

TEST(EntryPatch, RevertsAnyRewrite) {
    std::mt19937 random(7);
    std::vector<Entry> entries;
    appendPatch({entries}, parseWorkloads("gemm m=1..20+1 n=8 k=8"), Repeats::Keep).apply(entries);
    for (int round = 0; round < 100; ++round) {
        EntryIds ids;
        for (const Entry& entry : entries) {
            if (random() % 3 == 0)
                ids.insert(entry.id);
        }
        std::size_t expected = entries.size() - ids.size();
        const EntryPatch patch = rewritePatch(entries, ids, [&](Workload workload) {
            workload.seed = round;
            const std::vector<Workload> copies(random() % 3, workload);
            expected += copies.size();
            return copies;
        });
        std::vector<Entry> changed = entries;
        patch.apply(changed);
        ASSERT_EQ(changed.size(), expected);
        std::vector<Entry> reverted = changed;
        patch.revert(reverted);
        ASSERT_EQ(reverted, entries);
        entries = changed.size() > 5 ? changed : entries;
    }
}

TEST_F(Window, StartsOnAnExampleWithThePlotGettingMostOfTheWindow) {
    EXPECT_EQ(rowCount(), 40);
    EXPECT_TRUE(plot().figure()->positionOfRow(0));
    EXPECT_EQ(m_window->size(), QSize(1280, 720));
    EXPECT_GT(plot().width() * plot().height(), 1280 * 720 / 2);
    EXPECT_FALSE(m_window->isWindowModified());

    addByWords("gemm m=1 n=2 k=3");
    EXPECT_THAT(entryWords(), ElementsAre("gemm m=1 n=2 k=3"));
    press({"Ctrl+Z"});
    EXPECT_EQ(rowCount(), 40);
}

TEST_F(Window, QuickAddCompletesWordsAndShowsErrorsInPlace) {
    type("quickAdd", "gemm m=1 n=2 k=3 rec\tfp8-r\t");
    EXPECT_EQ(textOf("quickAdd"), "gemm m=1 n=2 k=3 recipe=fp8-rowwise");

    type("quickAdd", "gemm m=1 n=2 k=3 recipe=bf61\r");
    EXPECT_THAT(textOf("quickAddMessage"), HasSubstr("Did you mean 'bf16'?"));
    EXPECT_EQ(rowCount(), 40);
    EXPECT_EQ(bannerText(), "");
}

TEST_F(Window, FormRefusesAnImpossibleShapeAndAddsAPossibleOne) {
    trigger("add.form");
    QTest::keyClicks(&shown("operation"), "conv2");
    type("kernel", "99");
    EXPECT_FALSE(shown("add").isEnabled());
    EXPECT_THAT(textOf("notes"), HasSubstr("kernel"));
    type("kernel", "1,3");
    click("recipe.int8");
    acceptDialog();
    EXPECT_THAT(entryWords(), ElementsAre("conv cin=64 cout=64 size=56x56 kernel=1 recipe=int8",
                                          "conv cin=64 cout=64 size=56x56 kernel=3 recipe=int8"));
}

TEST_F(Window, LinksTheSelectionThroughSortingAndSearch) {
    addByWords("gemm m=2,16,128,1024,8192 n=4096 k=4096");
    clickHeading("Shape");
    clickHeading("Shape");
    EXPECT_EQ(cellText(0, "Shape"), "gemm m=8192 n=4096 k=4096");

    Figure* figure = plot().figure();
    const QPoint point = figure->positionOfRow(1).value();
    QWidget* canvas = figure->childAt(point) ? figure->childAt(point) : figure;
    QTest::mouseClick(canvas, Qt::LeftButton, {}, canvas->mapFrom(figure, point));
    const QItemSelectionModel* selection = shown<QTableView>("table").selectionModel();
    EXPECT_THAT(selection->selectedRows(), ElementsAre(cell(3, "Name")));
    EXPECT_THAT(textOf("inspectorText"), testing::Not(HasSubstr("536,870,912")));
    unfold("Arithmetic");
    EXPECT_THAT(textOf("inspectorText"), HasSubstr("536,870,912"));

    type("search", "m=16");
    EXPECT_EQ(rowCount(), 1);
    EXPECT_THAT(selection->selectedRows(), ElementsAre(cell(0, "Name")));
}

TEST_F(Window, DuplicatesCopiesPastesDeletesAndUndoesEach) {
    addByWords("gemm m=1,2,3 n=8 k=8");
    const std::vector<std::string> original = entryWords();
    clickRow(0);
    clickRow(2, Qt::ControlModifier);
    press({"Ctrl+C"});
    press({"Ctrl+D"});
    EXPECT_THAT(entryWords(),
                ElementsAre(original[0], original[0], original[1], original[2], original[2]));
    press({"Ctrl+A"});
    press({"Del"});
    EXPECT_EQ(rowCount(), 0);
    press({"Ctrl+V"});
    EXPECT_THAT(entryWords(), ElementsAre(original[0], original[2]));

    for (int step = 0; step < 3; ++step)
        press({"Ctrl+Z"});
    EXPECT_EQ(entryWords(), original);
    press({"Ctrl+Shift+Z"});
    EXPECT_EQ(rowCount(), 5);
}

TEST_F(Window, EditsLiveAndUndoesAScrubAsOneStep) {
    addByWords("gemm m=64 n=4096 k=4096 name=layer");
    type("inspectorWords", "gemm m=128 n=4096 k=4096");
    EXPECT_THAT(entryWords(), ElementsAre("gemm m=128 n=4096 k=4096 name=layer"));

    auto& slider = shown<QSlider>("scrubSlider");
    const double intensity = store().rows().front().intensity();
    slider.setFocus();
    slider.setSliderDown(true);
    for (int step = 0; step < 4; ++step) {
        slider.setValue(slider.value() + 1);
        settle();
    }
    slider.setSliderDown(false);
    EXPECT_EQ(cellText(0, "Shape"), "gemm m=256 n=4096 k=4096");
    EXPECT_GT(store().rows().front().intensity(), intensity);
    trigger("edit.undo");
    EXPECT_EQ(textOf("inspectorWords"), "gemm m=128 n=4096 k=4096");
}

TEST_F(Window, ABadCellEditChangesNothingAndSaysWhy) {
    addByWords("gemm m=1 n=8 k=8");
    QAbstractItemModel* model = shown<QTableView>("table").model();
    model->setData(cell(0, "Recipe"), "bf16,int8");
    settle();
    EXPECT_EQ(cellText(1, "Recipe"), "int8");

    model->setData(cell(0, "Shape"), "gemm m=0 n=8 k=8");
    settle();
    EXPECT_THAT(bannerText(), HasSubstr("m must be"));
    EXPECT_THAT(cellText(0, "Shape"), testing::Not(HasSubstr("m=0")));
    EXPECT_EQ(m_window->bench().document.undoStack().undoText(), "Change Recipe");
}

TEST_F(Window, NamesStayText) {
    addByWords("gemm m=1 n=8 k=8 name=\"=1+1 <b>x</b>" + QString(500, 'y') + '"');
    EXPECT_THAT(textOf("inspectorTitle"), HasSubstr("=1+1 <b>x</b>"));
    EXPECT_EQ(shown<QLabel>("inspectorTitle").textFormat(), Qt::PlainText);
    EXPECT_THAT(cell(0, "Name").data(Qt::ToolTipRole).toString().toStdString(),
                HasSubstr("&lt;b&gt;x"));
    EXPECT_EQ(m_window->width(), 1280);
    trigger("edit.copyTable");
    EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("\n'=1+1 <b>x</b>"));
}

TEST_F(Window, AWhatIfDeviceWithTwiceTheBandwidthHalvesAMemoryBound) {
    addByWords("gemm m=1 n=8192 k=8192");
    trigger("devices.whatIf");
    QTest::keyClick(&shown("whatIfDialog"), Qt::Key_Return);
    settle();
    ASSERT_EQ(rowCount(), 2);
    EXPECT_EQ(cellText(0, "Bound"), "40.07 µs");
    EXPECT_DOUBLE_EQ(store().rows()[1].bound->seconds, store().rows()[0].bound->seconds / 2);
    EXPECT_THAT(store().rows()[1].device->driverNames, ElementsAre());
    trigger("edit.undo");
    EXPECT_EQ(rowCount(), 1);
}

TEST_F(Window, TheBaselineCanBeChosen) {
    addByWords("gemm m=4096 n=4096 k=4096");
    EXPECT_EQ(cellText(0, "Recipe"), "bf16");
    trigger("baseline.fp32");
    EXPECT_EQ(cellText(0, "Recipe"), "fp32");
}

TEST_F(Window, RemembersItsThemeAndLayout) {
    trigger("theme.dark");
    EXPECT_LT(shown("inspector").palette().base().color().lightness(), 64);
    press({"F9"});
    start();
    EXPECT_EQ(themeChoice(), "dark");
    EXPECT_FALSE(isShown("inspector"));
    trigger("theme.light");
}

TEST_F(Window, EveryControlThatTakesTheKeyboardHasAnAccessibleName) {
    clickRow(0);
    int checked = 0;
    for (QWidget* widget : m_window->findChildren<QWidget*>()) {
        const bool isPart = widget->focusProxy() || widget->window() != m_window.get();
        if (isPart || (widget->focusPolicy() & Qt::TabFocus) == 0)
            continue;
        const QString name = QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name);
        EXPECT_FALSE(name.isEmpty() && widget->accessibleName().isEmpty())
            << widget->metaObject()->className() << ' ' << widget->objectName().toStdString();
        ++checked;
    }
    EXPECT_GT(checked, 20);
}

TEST_F(Window, TryingOutTheExampleAndUndoingLeavesItAnExample) {
    clickRow(0);
    press({"Ctrl+C"});
    press({"Ctrl+V"});
    EXPECT_EQ(rowCount(), 41);
    press({"Ctrl+Z"});
    EXPECT_FALSE(m_window->isWindowModified());
    addByWords("gemm m=1 n=2 k=3");
    EXPECT_EQ(rowCount(), 1);
}

TEST_F(Window, KeysGoWhereTheyAreMeant) {
    type("quickAdd", "gemm m=1 n=2 k=3\r");
    ASSERT_EQ(rowCount(), 1);
    QTest::keyClick(&shown("quickAdd"), Qt::Key_Z, Qt::ControlModifier);
    settle();
    EXPECT_EQ(rowCount(), 40);

    clickRow(0);
    trigger("view.Advice");
    showTab("adviceParts", "Tables and Reasons");
    shown("adviceSections").setFocus();
    QTest::keyClick(&shown("adviceSections"), Qt::Key_Delete);
    settle();
    EXPECT_EQ(store().rows().size(), 40U);
}

} // namespace
} // namespace rafter::gui
