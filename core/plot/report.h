#pragma once

#include "core/plot/scenes.h"
#include "core/service/advise.h"
#include "core/service/compare.h"

#include <filesystem>

// One self-contained HTML page: plots, table, advice and conditions.
namespace rafter {

struct ReportInput {
    std::string title;
    SharedRows rows;
    AnalysisOptions analysis;
    std::vector<FigureSpec> figures; // empty: each view that has something to show
    std::shared_ptr<const SessionData> session = std::make_shared<SessionData>();
    AdviceRequest advice;
    std::optional<RunComparison> comparison; // unset: latestComparison()
};

// The steps of writeReport, for callers that must stay responsive. Only drawForReport(), the middle
// step, needs the thread of the QApplication.
std::vector<SharedScene> reportScenes(const ReportInput& input);
struct ReportFigure {
    std::string svg;
    std::string caption;
};
ReportFigure drawForReport(const SharedScene& scene);
std::string reportHtml(const ReportInput& input, const std::vector<ReportFigure>& figures);

// Atomically. Throws InputError.
void writeReport(const ReportInput& input, const std::filesystem::path& path);

} // namespace rafter
