#include "app/gui/views/report_job.h"

#include "app/gui/views/background.h"
#include "core/base/files.h"
#include "core/plot/export.h"

#include <QTimer>

namespace rafter {
namespace {

struct ReportJob {
    ReportInput input;
    std::filesystem::path path;
    QObject* context;
    std::function<void(const QString&)> done;
    std::vector<SharedScene> scenes;
    std::vector<std::string> figures;
};

// One figure for each turn of the event loop.
void drawNextFigure(const std::shared_ptr<ReportJob>& job, QString error) {
    if (error.isEmpty() && job->figures.size() == job->scenes.size()) {
        workInBackground(
            job->context,
            [job] { writeFileAtomically(job->path, reportHtml(job->input, job->figures)); },
            job->done);
        return;
    }
    if (error.isEmpty())
        error = errorOf([&] {
            job->figures.push_back(
                renderFigure(job->scenes[job->figures.size()], FigureFormat::Svg));
        });
    if (error.isEmpty())
        QTimer::singleShot(1, job->context, [job] { drawNextFigure(job, {}); });
    else
        job->done(error);
}

} // namespace

void writeReportInBackground(ReportInput input, const std::filesystem::path& path, QObject* context,
                             std::function<void(const QString&)> done) {
    auto job =
        std::make_shared<ReportJob>(ReportJob{std::move(input), path, context, std::move(done)});
    workInBackground(
        context, [job] { job->scenes = reportScenes(job->input); },
        [job](const QString& error) { drawNextFigure(job, error); });
}

} // namespace rafter
