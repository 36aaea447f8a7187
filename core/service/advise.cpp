#include "core/service/advise.h"

#include "core/advice/lowering.h"
#include "core/advice/model_of_rows.h"
#include "core/analysis/rows.h"
#include "core/io/read/word_lists.h"
#include "core/service/rows.h"
#include "core/session/model_record.h"
#include "core/session/session.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

std::vector<Device> devicesUnder(const std::vector<Row>& rows) {
    std::vector<Device> devices;
    for (const Row& row : rows) {
        if (row.device && std::ranges::count(devices, row.device->id, &Device::id) == 0)
            devices.push_back(*row.device);
    }
    return devices;
}

Recipe recipeWithGroup(const Recipe& recipe, const std::string& group) {
    Workload holder{.recipe = recipe};
    try {
        holder.rules().word("scale_group").read(holder, group);
    } catch (const InputError& error) {
        throw WordError("scale_group", std::string("In scale_group: ") + error.what());
    }
    return *holder.recipe;
}

// recipe= and scale_group= name those to try. A single one also fills in for times that lack
// theirs.
std::vector<Recipe> takeRecipesToTry(std::vector<Word>& words) {
    const Word* word = findWord(words, "recipe");
    const Names names = word ? expandValues(*word) : Names();
    const Word* groupWord = word ? findWord(words, "scale_group") : nullptr;
    const Names groups =
        groupWord ? expandValues(*groupWord) : Names{std::to_string(defaultScaleGroup)};
    std::vector<Recipe> recipes;
    for (const std::string& name : names) {
        for (const std::string& group : groups) {
            const Recipe recipe = recipeWithGroup(recipeNamed(name), group);
            if (recipe.isQuantized() && std::ranges::count(recipes, recipe) == 0)
                recipes.push_back(recipe);
        }
    }
    if (names.size() * groups.size() > 1) {
        removeWord(words, "recipe");
        removeWord(words, "scale_group");
    }
    return recipes;
}

// Before rows are made, so that the baselines too are the stack's own.
void keepTimesOf(Stack stack, std::vector<Run>& runs) {
    for (Run& run : runs) {
        std::erase_if(run.results, [&](const auto& result) {
            const Workload& workload = result->workload;
            return !runsInStack(
                stack, result->provider.empty() ? workload.provider : result->provider, workload);
        });
    }
}

std::vector<Row> rowsWithResults(std::vector<Row> rows) {
    std::erase_if(rows, [](const Row& row) { return !row.result; });
    return rows;
}

std::vector<Row> timesOf(Stack stack, SessionData session, const AnalysisOptions& analysis) {
    keepTimesOf(stack, session.runs);
    return rowsWithResults(sessionRows(session, analysis));
}

AdviceReport reportOn(const ShapeList& model, const std::vector<Device>& devices,
                      AdviceOptions options, Names stepLines, const Progress& progress) {
    AdviceReport report{advise(model, devices, options, progress),
                        {},
                        std::move(options.measured),
                        std::move(stepLines)};
    if (!report.stepLines.empty())
        report.sections.push_back({.title = "The traced step", .lines = report.stepLines});
    if (AdviceSection lost = timeLostSection(report.timedRows); !lost.records.empty())
        report.sections.push_back(std::move(lost));
    if (report.advice.devices.empty()) {
        report.whyNoAdvice =
            devices.empty()
                ? "Say with --device ID which device to advise for. `rafter devices` lists them."
                : "There is no GEMM or convolution to advise on.";
        if (!devices.empty() && std::ranges::any_of(model.workloads, &Workload::hasBaseline))
            report.whyNoAdvice +=
                " For attention or experts, `rafter predict` compares the recipes "
                "or caches that you list.";
        for (const std::string& note : model.notes)
            report.whyNoAdvice += " " + note;
        return report;
    }
    Names& notes = report.advice.notes;
    notes.insert(notes.begin(), model.notes.begin(), model.notes.end());
    if (const auto& calibrations = options.analysis.calibrations)
        std::ranges::copy(calibrations->problems, std::back_inserter(notes));
    // What the times say comes between the answer and the layers.
    std::vector<AdviceSection> sections = adviceSections(report.advice);
    sections.insert(sections.begin() + 1, report.sections.begin(), report.sections.end());
    report.sections = std::move(sections);
    return report;
}

void addLowerings(const std::vector<Row>& rows, AdviceReport& report) {
    for (const LoweringSummary& summary : compareLowerings(rows))
        report.sections.push_back({.title = fmt::format("Convolution or GEMM: {} on {}",
                                                        summary.recipe, summary.deviceId),
                                   .lines = describeLowering(summary, rows)});
}

} // namespace

std::optional<std::pair<std::string, StepSizes>> splitOfModel(const SessionData& session,
                                                              const std::string& model) {
    const std::string name = model.empty() ? soleModelOf(session) : model;
    const ShapeList shapes = name.empty() ? ShapeList() : recordedModel(session, name);
    if (shapes.decoderConfig.empty() || shapes.layers.empty())
        return std::nullopt;
    return std::pair(name, shapes.layers.front()->stepSizes.value_or(StepSizes()));
}

AdviceReport adviseOnSession(const SessionData& session, const std::vector<Row>& rows,
                             const AnalysisOptions& analysis, const AdviceRequest& request,
                             const Progress& progress) {
    // All the workloads of a session that holds one model are that model, with its steps.
    ShapeList model =
        session.entries.empty()
            ? modelOfRows(rows)
            : recordedModel(session, request.model.empty() ? soleModelOf(session) : request.model);
    for (Workload& workload : model.workloads) {
        if (request.everyRecipe && workload.isProduct())
            workload.recipe.reset();
    }
    AdviceOptions options{.analysis = analysis,
                          .minSqnrDb = request.minSqnrDb,
                          .measured = request.stack ? timesOf(*request.stack, session, analysis)
                                                    : rowsWithResults(rows),
                          .includesHead = request.includesHead,
                          .stack = request.stack};
    Names stepLines;
    for (const Run& run : session.runs)
        std::ranges::move(run.info.step ? describeStep(*run.info.step) : Names(),
                          std::back_inserter(stepLines));
    AdviceReport report =
        reportOn(model, request.devices.empty() ? devicesUnder(rows) : request.devices,
                 std::move(options), std::move(stepLines), progress);
    addLowerings(rows, report);
    return report;
}

AdviceReport adviseOnShapes(const ShapeList& shapes, const AdviceRequest& request,
                            const AnalysisOverrides& overrides, const Context& context) {
    ShapeList model = shapes;
    model.notes.clear(); // they are about the file, and whoever read it has shown them
    AdviceOptions options{.analysis = settle(overrides, context),
                          .minSqnrDb = request.minSqnrDb,
                          .includesHead = request.includesHead,
                          .stack = request.stack};
    if (request.stack && context.session)
        context.session([&](Session& session) {
            options.measured = timesOf(*request.stack, session.data(), options.analysis);
        });
    AdviceReport report =
        reportOn(model, request.devices, std::move(options), {}, context.progress("advising"));
    if (report.whyNoAdvice.empty())
        addShapes(shapes, request.devices, overrides, context);
    return report;
}

AdviceReport adviseOnTimes(const Source& source, ImportOptions options, AdviceRequest request,
                           const AnalysisOverrides& overrides, const Context& context) {
    AdviceOptions wanted{settle(nullptr, overrides, context.environment),
                         request.minSqnrDb,
                         {},
                         takeRecipesToTry(options.words),
                         request.includesHead,
                         request.stack};
    if (!request.devices.empty())
        options.fallbackDevice = request.devices.front();
    Measurements read = readMeasurements(source, context.environment.catalogue(), options,
                                         context.progress("reading"));
    context.note(read.notes);
    if (request.devices.empty())
        request.devices = read.devices;
    if (read.runs.empty())
        return adviseOnShapes({std::move(read.workloads)}, request, overrides, context);
    if (context.session)
        throw InputError(
            "Advice adds only shapes or a model to a session. Add times with `rafter import`.");

    Names stepLines;
    for (const StepAccount& step : read.steps)
        std::ranges::move(describeStep(step), std::back_inserter(stepLines));
    wanted.measured = rowsOfRuns(read.runs, read.devices, wanted.analysis);
    std::vector<Row> imported;
    std::ranges::copy_if(wanted.measured, std::back_inserter(imported), &Row::isImported);
    ShapeList model = modelOfRows(imported);
    model.isImported = read.workloads.empty();
    model.workloads.insert(model.workloads.begin(), read.workloads.begin(), read.workloads.end());
    if (request.stack) {
        keepTimesOf(*request.stack, read.runs);
        wanted.measured = rowsOfRuns(read.runs, read.devices, wanted.analysis);
    }
    AdviceReport report = reportOn(model, request.devices, std::move(wanted), std::move(stepLines),
                                   context.progress("advising"));
    addLowerings(report.timedRows, report);
    return report;
}

} // namespace rafter
