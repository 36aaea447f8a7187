#include "app/gui/files/export_menu.h"

#include "app/gui/common/text.h"
#include "app/gui/pages/advice_page.h"
#include "app/gui/pages/runs_page.h"
#include "app/gui/views/export_dialog.h"
#include "core/advice/plan.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/io/write/row_table.h"
#include "core/plot/export.h"
#include "core/plot/report.h"

#include <QDesktopServices>
#include <QMenu>
#include <QUrl>

#include <sstream>

namespace rafter::gui {
namespace {

QString exportStem(const Workbench& bench) {
    const Snapshot& snapshot = *bench.document.snapshot();
    return snapshot.untitled ? "rafter" : pathText(snapshot.path.stem());
}

// As the table lists them: filtered and sorted.
void writeRows(const Workbench& bench, const std::filesystem::path& path, OutputFormat format) {
    bench.jobs.start(
        "Exporting", [=, set = bench.rows.current()](const JobControl& control) -> Finish {
            const Table all = rowTable(*set->rows, format);
            const Progress progress = control.progress();
            const std::size_t count = set->matching.size();
            std::ostringstream text;
            writeTable(text,
                       {all.columns, count,
                        [&](std::size_t index) {
                            progress(static_cast<double>(index) / static_cast<double>(count));
                            return all.record(set->matching[index]);
                        }},
                       format);
            writeFileAtomically(path, text.view());
            const QString part = count < set->rows->size() ? ", those that pass the filter," : "";
            return [=] {
                bench.banner.post(
                    {.tone = Tone::Good,
                     .text = "Wrote " + counted(count, "row") + part + " to " + pathText(path)});
            };
        });
}

void addRowExport(QMenu* menu, const Workbench& bench, const QString& suffix, OutputFormat format) {
    const QString name = suffix.toUpper();
    addCommand(menu, "export." + suffix, "Export Rows as &" + name + "…", {}, [=] {
        chooseNewFile(bench.window, "Export Rows", name + " (*." + suffix + ")",
                      exportStem(bench) + '.' + suffix,
                      [=](const std::filesystem::path& path) { writeRows(bench, path, format); });
    });
}

void writeConfig(const Workbench& bench, const AdviceRequest& request,
                 const std::filesystem::path& path) {
    bench.jobs.start(
        "Exporting", [=, set = bench.rows.current()](const JobControl& control) -> Finish {
            const AdviceReport report = adviseOnSession(set->snapshot->data, *set->rows,
                                                        set->analysis, request, control.progress());
            if (!report.whyNoAdvice.empty())
                throw InputError("A config needs a device, and a model to advise on.");
            writeFileAtomically(path, configText(planOf(report.advice), request.stack.value()));
            return [=, answer = toQt(report.sections.front().answer)] {
                bench.banner.post(
                    {.tone = Tone::Good, .text = "Wrote " + pathText(path) + ". " + answer});
            };
        });
}

// The Advice view turns to the stack too, so that it shows what was written.
void addConfigExport(QMenu* menu, const Workbench& bench, ViewTabs& views, Stack stack,
                     const QString& title, const QString& suffix) {
    const QString name = toQt(nameOf(stack));
    addCommand(menu, "export." + name, title, {}, [=, &views] {
        chooseNewFile(bench.window, "Export for " + name, suffix.toUpper() + " (*." + suffix + ")",
                      exportStem(bench) + '-' + name + '.' + suffix,
                      [=, &views](const std::filesystem::path& path) {
                          views.advice().controls().chooseStack(stack);
                          writeConfig(bench, views.advice().controls().request(), path);
                      });
    });
}

struct ReportDraft {
    ReportInput input;
    std::filesystem::path path;
    std::vector<SharedScene> scenes;
    std::vector<ReportFigure> figures;
};

// Figures must be drawn on the GUI thread, so each ends a job of its own and the window stays live.
void continueReport(const Workbench& bench, const std::shared_ptr<ReportDraft>& draft) {
    bench.jobs.start("Writing the report", [bench, draft](const JobControl& control) -> Finish {
        if (draft->figures.empty())
            draft->scenes = reportScenes(draft->input);
        control.progress()(static_cast<double>(draft->figures.size()) /
                           static_cast<double>(draft->scenes.size() + 1));
        if (draft->figures.size() < draft->scenes.size()) {
            return [bench, draft, stop = control.stop] {
                if (stop.stop_requested())
                    return;
                draft->figures.push_back(drawForReport(draft->scenes[draft->figures.size()]));
                continueReport(bench, draft);
            };
        }
        writeFileAtomically(draft->path, reportHtml(draft->input, draft->figures));
        return [bench, file = pathText(draft->path)] {
            const auto show = [file] { QDesktopServices::openUrl(QUrl::fromLocalFile(file)); };
            bench.banner.post(
                {.tone = Tone::Good, .text = "Wrote " + file, .offers = {{"Open It", show}}});
        };
    });
}

void startReport(const Workbench& bench, const ViewTabs& views, const std::filesystem::path& path) {
    const RunsPage& runs = views.runs();
    const RowSet& set = *bench.rows.current();
    ReportInput input{.title = (set.snapshot->untitled ? path : set.snapshot->path).stem().string(),
                      .rows = set.rows,
                      .analysis = set.analysis,
                      .session = {set.snapshot, &set.snapshot->data},
                      .advice = views.advice().controls().request()};
    input.figures = views.figureSpecs();
    if (runs.comparison())
        input.comparison = {runs.comparisonTitle().toStdString(), *runs.comparison()};
    continueReport(bench, std::make_shared<ReportDraft>(ReportDraft{std::move(input), path}));
}

void exportAllViews(const Workbench& bench, const ViewTabs& views) {
    bench.jobs.start("Drawing the views",
                     [bench, rows = bench.rows.current()->rows,
                      specs = views.figureSpecs()](const JobControl&) -> Finish {
                         return [bench, figures = allFigures(rows, specs)] {
                             if (figures.empty())
                                 return bench.banner.postError("No view has anything to show yet.");
                             auto* dialog = new ExportDialog(figures, bench.window);
                             dialog->setAttribute(Qt::WA_DeleteOnClose);
                             QObject::connect(dialog, &ExportDialog::exported, dialog,
                                              [bench](const QString& what) {
                                                  bench.banner.post({.tone = Tone::Good,
                                                                     .text = "Wrote " + what});
                                              });
                             dialog->open();
                         };
                     });
}

} // namespace

void fillExportMenu(QMenu* menu, const Workbench& bench, ViewTabs& views) {
    addCommand(menu, "export.view", "&Export View…", {"Ctrl+E"}, [&views] { views.exportView(); });
    addCommand(menu, "export.all", "Export &All Views…", {"Ctrl+Shift+E"},
               [bench, &views] { exportAllViews(bench, views); });
    addCommand(menu, "export.copy", "Copy &View", {"Ctrl+Shift+C"}, [&views] { views.copyView(); });
    addRowExport(menu, bench, "csv", OutputFormat::Csv);
    addRowExport(menu, bench, "json", OutputFormat::Json);
    addConfigExport(menu, bench, views, Stack::Torchao, "Export torchao Confi&g…", "json");
    addConfigExport(menu, bench, views, Stack::LlmCompressor, "Export &llm-compressor Recipe…",
                    "yaml");
    addCommand(menu, "export.report", "&Write the Report…", {"Ctrl+R"}, [bench, &views] {
        chooseNewFile(bench.window, "Write the Report", "Web page (*.html)",
                      exportStem(bench) + ".html",
                      [bench, &views](const std::filesystem::path& path) {
                          startReport(bench, views, path);
                      });
    });
}

} // namespace rafter::gui
