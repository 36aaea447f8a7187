#include "app/gui/views/export_dialog.h"
#include "app/gui/views/plot_view.h"
#include "core/base/files.h"
#include "tests/plot/sample_rows.h"

#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QTest>

namespace rafter::gui {
namespace {

using namespace rafter::test;

class View : public testing::Test {
protected:
    void open(ViewKind kind, SharedRows rows) {
        m_view = std::make_unique<PlotView>(kind);
        QObject::connect(
            m_view.get(), &PlotView::selectionChanged,
            [this](const std::vector<std::size_t>& selected) { m_selection = selected; });
        m_view->resize(900, 600);
        m_view->setRows(std::move(rows));
        m_view->show();
        settle();
    }

    void settle() {
        ASSERT_TRUE(QTest::qWaitFor([this] { return !m_view->isBusy(); }, 60'000));
        QTest::qWait(5);
    }

    Figure* figure() const { return m_view->figure(); }

    void movePointer(QPoint to, Qt::MouseButtons held = {}) const {
        QMouseEvent event(QEvent::MouseMove, to, figure()->mapToGlobal(to), Qt::NoButton, held, {});
        QCoreApplication::sendEvent(figure(), &event);
    }

    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
        QTest::mousePress(figure(), Qt::LeftButton, modifiers, from);
        movePointer(to, Qt::LeftButton);
        QTest::mouseRelease(figure(), Qt::LeftButton, modifiers, to);
        settle();
    }

    std::unique_ptr<PlotView> m_view;
    std::vector<std::size_t> m_selection;
};

TEST_F(View, HoversAndSelectsWithMouseAndKeyboard) {
    open(ViewKind::Roofline, predicted("gemm m=1,64,4096 n=4096 k=4096 name=<b>x"));
    movePointer(figure()->positionOfRow(1).value());
    EXPECT_THAT(figure()->hoverText().toStdString(), testing::StartsWith("<b>x\ngemm m=64 "));
    QTest::mouseClick(figure(), Qt::LeftButton, {}, figure()->positionOfRow(1).value());
    QTest::mouseClick(figure(), Qt::LeftButton, Qt::ControlModifier,
                      figure()->positionOfRow(2).value());
    EXPECT_THAT(m_selection, testing::ElementsAre(1, 2));
    QTest::keyClick(figure(), Qt::Key_Escape);
    EXPECT_TRUE(m_selection.empty());
    QTest::keyClick(figure(), Qt::Key_PageDown);
    QTest::keyClick(figure(), Qt::Key_PageDown);
    EXPECT_THAT(m_selection, testing::ElementsAre(1));
}

TEST_F(View, PageDownReachesThePointsOfEveryPanel) {
    std::vector<Row> rows;
    for (const char* id : {"h100-sxm", "b200"}) {
        std::vector<Result> results;
        for (const std::string recipe : {"bf16", "fp8-rowwise", "fp8-tensorwise"})
            results.push_back(timedResult("gemm m=4096 n=4096 k=4096 recipe=" + recipe, 1e-3));
        const SharedRows own = timedRows(results, catalogued(id));
        rows.insert(rows.end(), own->begin(), own->end());
    }
    open(ViewKind::Sweep, shareRows(rows));
    ASSERT_EQ(figure()->scene()->panels.size(), 2U);
    std::vector<std::size_t> visited;
    for (int press = 0; press < 4; ++press) {
        QTest::keyClick(figure(), Qt::Key_PageDown);
        visited.push_back(m_selection.at(0));
    }
    EXPECT_THAT(visited, testing::UnorderedElementsAre(1, 2, 4, 5));
}

TEST_F(View, TheSweepOfAnObserverOffersNoSpeedup) {
    open(ViewKind::Sweep, predicted("observer kind=minmax shape=64x1024"));
    auto* metric = m_view->findChild<QComboBox*>("metric");
    EXPECT_EQ(metric->count(), 2);
    EXPECT_EQ(metric->currentText(), "Rate");
    QTest::keyClick(metric, Qt::Key_Up);
    settle();
    EXPECT_EQ(figure()->scene()->y.field, "seconds");
}

TEST_F(View, ZoomsPansFitsAndStepsBack) {
    const SharedRows rows = predicted("gemm m=1,64,4096 n=4096 k=4096");
    open(ViewKind::Roofline, rows);
    const Viewport fitted = figure()->viewport();
    const QPoint start = figure()->positionOfRow(1).value();
    QWheelEvent wheel(start, start, {}, {0, 240}, {}, {}, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(figure(), &wheel);
    settle();
    const Viewport zoomed = figure()->viewport();
    EXPECT_LT(zoomed.xHigh / zoomed.xLow, fitted.xHigh / fitted.xLow);
    EXPECT_LE((figure()->positionOfRow(1).value() - start).manhattanLength(), 12);

    drag({400, 300}, {450, 300});
    EXPECT_LT(figure()->viewport().xLow, zoomed.xLow);
    const QPoint panned = figure()->positionOfRow(1).value();
    drag(panned - QPoint(20, 20), panned + QPoint(20, 20), Qt::ShiftModifier);
    EXPECT_TRUE(figure()->positionOfRow(1) && !figure()->positionOfRow(2));

    const Viewport boxed = figure()->viewport();
    m_view->setRows(rows, {.filter = {"m=64"}});
    settle();
    EXPECT_EQ(figure()->viewport(), boxed);
    QTest::keyClick(figure(), Qt::Key_Backspace);
    QTest::keyClick(figure(), Qt::Key_Backspace);
    EXPECT_EQ(figure()->viewport(), zoomed);
    QTest::keyClick(figure(), Qt::Key_Home);
    EXPECT_EQ(figure()->viewport(), fitted);
}

TEST_F(View, TogglesARoofFromItsMenu) {
    open(ViewKind::Roofline, predicted("gemm m=64 n=64 k=64"));
    const auto hasFp64 = testing::Contains(testing::HasSubstr("fp64"));
    EXPECT_THAT(lineLabels(figure()->scene()), testing::Not(hasFp64));
    QMenu* menu = m_view->findChild<QPushButton*>("roofs")->menu();
    menu->popup({});
    for (QAction* action : menu->actions()) {
        if (action->text() == "fp64")
            action->trigger();
    }
    settle();
    EXPECT_THAT(lineLabels(figure()->scene()), hasFp64);
}

TEST_F(View, OnlyADoubleClickOnThePayoffMapAsksForThatShape) {
    open(ViewKind::Payoff, predicted("gemm m=1 n=64 k=1024 recipe=int8 name=layer"));
    std::optional<Workload> requested;
    QObject::connect(m_view.get(), &PlotView::workloadRequested,
                     [&](const Workload& one) { requested = one; });
    QTest::mouseClick(figure(), Qt::LeftButton, {}, figure()->positionOf(512, 2048).value());
    EXPECT_FALSE(requested);
    QTest::mouseDClick(figure(), Qt::LeftButton, {}, figure()->positionOf(512, 2048).value());
    ASSERT_TRUE(requested);
    EXPECT_NEAR(requested->gemm().m, 512, 30);
    EXPECT_NEAR(requested->gemm().n, 2048, 100);
    EXPECT_EQ(requested->gemm().k, 1024);
    EXPECT_EQ(requested->recipe->name, "int8");
}

TEST_F(View, TheSweepFollowsTheSelectionAndDropsADimensionThatNoLongerApplies) {
    open(ViewKind::Sweep,
         shareRows(predictRows({parseWorkload("gemm m=4096 n=4096 k=4096"),
                                parseWorkload("conv cin=32 cout=32 size=8x8 kernel=3")},
                               {catalogued()})));
    QTest::keyClick(m_view->findChild<QComboBox*>("xDimension"), Qt::Key_Down);
    settle();
    EXPECT_EQ(figure()->scene()->x.field, "n");
    m_view->setSelection({1});
    settle();
    EXPECT_EQ(figure()->scene()->x.field, "batch");
}

TEST_F(View, TheExportDialogShowsErrorsInPlaceAndThenSavesAndCopies) {
    const ScratchDirectory folder;
    open(ViewKind::Roofline, predicted("gemm m=64 n=64 k=64"));
    ExportDialog dialog(*figure());
    dialog.show();
    EXPECT_FALSE(dialog.findChild<QLabel*>("preview")->pixmap().isNull());
    dialog.findChild<QLineEdit*>("title")->setText("My title");
    dialog.findChild<QPushButton*>("copy")->click();
    const QMimeData* copied = QGuiApplication::clipboard()->mimeData();
    EXPECT_TRUE(copied->hasImage());
    EXPECT_TRUE(copied->data("image/svg+xml").contains(">My title<"));

    const auto save = [&](const std::filesystem::path& path) {
        dialog.findChild<QLineEdit*>("path")->setText(QString::fromStdString(path));
        auto* button = dialog.findChild<QPushButton*>("save");
        button->click();
        ASSERT_TRUE(QTest::qWaitFor([&] { return button->isEnabled(); }, 60'000));
    };
    save(folder / "missing" / "a.svg");
    EXPECT_TRUE(dialog.isVisible());
    EXPECT_TRUE(dialog.findChild<QLabel*>("error")->text().contains("missing"));
    save(folder / "a.svg");
    EXPECT_FALSE(dialog.isVisible());
    EXPECT_NE(readFile(folder / "a.svg").find(">My title<"), std::string::npos);
}

TEST_F(View, AddsAShapeFromThePayoffMapWithTheKeyboard) {
    open(ViewKind::Payoff, predicted("gemm m=64 n=4096 k=4096 recipe=fp8-rowwise"));
    std::vector<Workload> requested;
    QObject::connect(m_view.get(), &PlotView::workloadRequested,
                     [&](const Workload& workload) { requested.push_back(workload); });
    for (int step = 0; step < 2; ++step) {
        QTest::keyClick(figure(), Qt::Key_Right, Qt::ShiftModifier);
        QTest::keyClick(figure(), Qt::Key_Return);
    }
    ASSERT_EQ(requested.size(), 2U);
    EXPECT_GT(requested[1].gemm().m, requested[0].gemm().m);
    EXPECT_EQ(requested[1].gemm().n, requested[0].gemm().n);
}

} // namespace
} // namespace rafter::gui
