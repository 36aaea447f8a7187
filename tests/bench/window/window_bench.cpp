// How soon the window is up, how soon a session of 100,000 points opens, and the longest that any
// step keeps the GUI thread from answering. Without a display it draws offscreen.

#include "app/gui/launch.h"
#include "app/gui/main_window.h"
#include "core/device/catalogue.h"
#include "core/session/session.h"
#include "core/workload/words.h"

#include <QAction>
#include <QApplication>
#include <QElapsedTimer>
#include <QFile>
#include <QHeaderView>
#include <QProcess>
#include <QSlider>
#include <QTableView>
#include <QTemporaryDir>

#include <cstdio>

namespace {

using namespace rafter;
using rafter::gui::MainWindow;

double peakMegabytes() {
    QFile status("/proc/self/status");
    status.open(QIODevice::ReadOnly);
    return QString(status.readAll()).section("VmHWM:", 1).section("kB", 0, 0).toDouble() * 1024 /
           1e6;
}

// Does the step and runs the event loop until the window has caught up and painted. Returns the
// longest gap in milliseconds between the ticks of a 1 ms timer.
double longestStall(MainWindow& window, const std::function<void()>& step) {
    QEventLoop loop;
    QElapsedTimer gap;
    QTimer tick;
    qint64 longest = 0;
    int calmTicks = 0;
    QObject::connect(&tick, &QTimer::timeout, &loop, [&] {
        longest = std::max(longest, gap.nsecsElapsed());
        gap.start();
        calmTicks = window.isBusy() ? 0 : calmTicks + 1;
        if (calmTicks > 3)
            loop.quit();
    });
    tick.setTimerType(Qt::PreciseTimer);
    tick.start(1);
    gap.start();
    step();
    loop.exec();
    return static_cast<double>(longest) / 1e6;
}

void report(MainWindow& window, const char* name, const std::function<void()>& step) {
    QElapsedTimer clock;
    clock.start();
    const double stall = longestStall(window, step);
    std::printf("  %-34s done in %6.3f s, longest stall %4.0f ms\n", name,
                static_cast<double>(clock.elapsed()) / 1e3, stall);
}

// From before the process exists until the example is painted.
void reportStart() {
    std::vector<std::pair<double, QByteArray>> starts;
    for (int round = 0; round < 5; ++round) {
        QElapsedTimer clock;
        clock.start();
        QProcess child;
        child.start(QApplication::applicationFilePath(), {"--start-only"});
        child.waitForReadyRead();
        starts.emplace_back(static_cast<double>(clock.elapsed()) / 1e3, child.readAll());
        child.waitForFinished();
    }
    std::ranges::sort(starts);
    std::printf("Window up, example drawn: %.2f s (median of 5), %s MB\n", starts[2].first,
                starts[2].second.constData());
}

void writeLargeSession(const std::filesystem::path& path) {
    Session session = Session::open(path, Session::Access::Create);
    session.showDevice(Catalogue::builtIn().get("h100-sxm"));
    session.addMissingWorkloads(parseWorkloads(
        "gemm n=512..12800+512 k=512..10240+512 m=16..1600+16 recipe=bf16,fp8-rowwise"));
}

void reportLargeSession(MainWindow& window, const std::filesystem::path& path) {
    const gui::Workbench& bench = window.bench();
    const auto command = [&](const char* title, const char* name) {
        report(window, title, [&] { bench.action(name)->trigger(); });
    };
    auto* table = window.findChild<QTableView*>("table");
    auto* search = window.findChild<QLineEdit*>("search");
    auto* slider = window.findChild<QSlider*>("scrubSlider");
    std::printf("A session of 100,000 points:\n");
    report(window, "open", [&] { window.findChild<gui::Intake*>()->takeFiles({path}); });
    report(window, "sort by shape",
           [&] { table->horizontalHeader()->setSortIndicator(2, Qt::DescendingOrder); });
    report(window, "search", [&] { search->setText("fp8 k=4096"); });
    report(window, "search by range", [&] { search->setText("m>1024 n=512..4096"); });
    report(window, "search by a field", [&] { search->setText("speedup>1.2"); });
    report(window, "clear the search", [&] { search->clear(); });
    for (const char* title : {"hide a recipe", "show it again"}) {
        report(window, title, [&] {
            bench.rows.changeListing(
                [](gui::Listing& listing) { listing.filter[Facet::Recipe].toggle("bf16"); });
        });
    }
    report(window, "select a row", [&] { table->selectRow(50); });
    report(window, "move the slider", [&] { slider->setValue(slider->value() + 1); });
    command("undo", "edit.undo");
    for (const char* view :
         {"view.Time", "view.Payoff", "view.Sweep", "view.Breakdown", "view.Roofline"})
        command(view, view);
    command("select all", "edit.selectAll");
    command("delete all", "edit.delete");
    command("undo", "edit.undo");
    std::printf("  %zu rows, %.0f MB at most\n", bench.rows.rows().size(), peakMegabytes());
}

} // namespace

int main(int argc, char** argv) {
    const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", home.filePath("config").toLocal8Bit());
    qputenv("XDG_DATA_HOME", home.filePath("data").toLocal8Bit());
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    describeApplication();
    MainWindow window;
    window.resize(1280, 720);
    longestStall(window, [&] { window.show(); });
    if (argc > 1) {
        std::printf("%.0f", peakMegabytes());
        std::fflush(stdout);
        return 0;
    }
    reportStart();
    const std::filesystem::path path = home.filePath("large.rafter").toStdString();
    writeLargeSession(path);
    reportLargeSession(window, path);
    return 0;
}
