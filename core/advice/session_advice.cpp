#include "core/advice/session_advice.h"

#include "core/advice/lowering.h"
#include "core/advice/model_of_rows.h"
#include "core/session/model_record.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

ShapeList modelToAdviseOn(const SessionData& session, const std::vector<Row>& rows,
                          const AdviceRequest& request) {
    // All the workloads of a session that holds one model are that model, with its steps.
    ShapeList model =
        session.entries.empty()
            ? modelOfRows(rows)
            : recordedModel(session, request.model.empty() ? soleModelOf(session) : request.model);
    for (Workload& workload : model.workloads) {
        if (request.everyRecipe && workload.isProduct())
            workload.recipe.reset();
    }
    return model;
}

std::vector<Device> devicesUnder(const std::vector<Row>& rows) {
    std::vector<Device> devices;
    for (const Row& row : rows) {
        if (row.device && std::ranges::count(devices, row.device->id, &Device::id) == 0)
            devices.push_back(*row.device);
    }
    return devices;
}

} // namespace

std::vector<AdviceSection> adviceOnSession(const SessionData& session, const std::vector<Row>& rows,
                                           const AnalysisOptions& analysis,
                                           const AdviceRequest& request, const Progress& progress) {
    std::vector<AdviceSection> sections;
    if (AdviceSection lost = timeLostSection(rows); !lost.records.empty())
        sections.push_back(std::move(lost));

    const ShapeList model = modelToAdviseOn(session, rows, request);
    const std::vector<Device> devices = devicesUnder(rows);
    if (devices.empty() || std::ranges::none_of(model.workloads, &Workload::isProduct))
        return sections;
    AdviceOptions options{analysis, request.minSqnrDb};
    std::ranges::copy_if(rows, std::back_inserter(options.measured),
                         [](const Row& row) { return row.result != nullptr; });
    Advice advice = advise(model, devices, options, progress);
    advice.notes.insert(advice.notes.begin(), model.notes.begin(), model.notes.end());
    std::ranges::move(adviceSections(advice), std::back_inserter(sections));
    for (const LoweringSummary& summary : compareLowerings(rows))
        sections.push_back({.title = fmt::format("Convolution or GEMM: {} on {}",
                                                 summary.recipe->name, summary.deviceId),
                            .lines = describeLowering(summary, rows)});
    return sections;
}

} // namespace rafter
