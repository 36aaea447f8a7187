#include "core/plot/report.h"

#include "core/advice/advice_summary.h"
#include "core/advice/answer.h"
#include "core/advice/run_comparison.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/write/row_fields.h"
#include "core/plot/choices.h"
#include "core/plot/export.h"
#include "core/plot/html_page.h"
#include "core/plot/views/row_text.h"
#include "core/plot/views/series.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

namespace rafter {
namespace {

// A browser labours beyond this, and the CSV export has them all.
constexpr std::size_t mostReportRows = 2000;

void addResults(HtmlPage& page, const std::vector<Row>& rows) {
    // A plot's names for the variant and the device stand where tables have the bare recipe and id.
    std::vector<Column> columns = {{"Workload"}, {"Recipe"}, {"Device"}};
    std::vector<std::vector<std::string>> records;
    const std::span listed(rows.begin(), std::min(rows.size(), mostReportRows));
    for (const Row& row : listed)
        records.push_back({labelOf(row.workload), variantLabel(row.workload),
                           row.device ? shortName(*row.device) : ""});
    for (const char* name :
         {"provider", "count", "bound_us", "estimate_us", "time_us", "quality", "percent_of_roof",
          "speedup", "verdict", "problem", "shape", "caveats"}) {
        const RowField& field = rowField(name);
        if (std::ranges::all_of(listed, [&](const Row& row) { return field.text(row).empty(); }))
            continue;
        columns.push_back({std::string(field.title), false, field.isNumber()});
        for (std::size_t index = 0; index < listed.size(); ++index)
            records[index].push_back(field.text(listed[index]));
    }
    page.addSection("Results");
    page.addParagraph("The bound is the least time that the roofs allow, the estimate is what to "
                      "expect from a real library, and a measurement was observed.");
    page.addTable(columns, records);
    if (rows.size() > mostReportRows)
        page.addParagraph(fmt::format("These are the first {} of {}. Export CSV for all of them.",
                                      formatCount(mostReportRows), countOf(rows.size(), "row")));
}

void addComparison(HtmlPage& page, const RunComparison& compared) {
    AdviceSection section = comparisonSection(compared.comparison);
    page.addSection("Comparison");
    page.addHeading(compared.title);
    if (section.records.size() > mostReportRows) {
        section.records.resize(mostReportRows);
        section.lines.push_back(
            fmt::format("Only the first {} cases are listed.", formatCount(mostReportRows)));
    }
    for (const std::string& line : section.sentences())
        page.addParagraph(line);
    page.addTable(section.columns, section.records);
}

void addContents(HtmlPage& page, const AdviceSection& section, const Headline& headline = {}) {
    if (!section.answer.empty())
        page.addHeading(section.answer);
    for (const Headline::Figure& figure : headline.figures)
        page.addTile(figure.title, figure.value, figure.aside);
    page.addTable(section.columns, section.records);
    for (const std::string& line : section.lines)
        page.addParagraph(line);
}

AdviceReport adviceOn(const ReportInput& input) {
    if (input.rows->size() > 10 * mostReportRows)
        return {.sections = {
                    {.title = "Too many rows",
                     .lines = {"There are too many rows to advise on here. Use rafter advise."}}}};
    return adviseOnSession(*input.session, *input.rows, input.analysis, input.advice);
}

void addAdvice(HtmlPage& page, const ReportInput& input, std::span<const AdviceSection> sections) {
    page.addSection("Advice");
    if (sections.empty())
        page.addParagraph("Advice needs GEMMs or convolutions on a known device.");
    if (input.advice.minSqnrDb)
        page.addParagraph(fmt::format("Recipes with an SQNR below {:g} dB are left out.",
                                      *input.advice.minSqnrDb));
    for (const AdviceSection& section : sections) {
        page.addHeading(section.title);
        addContents(page, section);
    }
}

std::vector<RunInfo> reportedRuns(const ReportInput& input) {
    std::map<std::int64_t, const RunInfo*> byId;
    for (const Run& run : input.session->runs)
        byId.emplace(run.info.id, &run.info);
    for (const Row& row : *input.rows) {
        if (row.run)
            byId.emplace(row.run->id, row.run.get());
    }
    std::vector<RunInfo> runs;
    runs.reserve(byId.size());
    for (const auto& [id, run] : byId)
        runs.push_back(*run);
    return runs;
}

void addConditions(HtmlPage& page, const ReportInput& input) {
    page.addSection("Conditions");
    for (const RunInfo& run : reportedRuns(input)) {
        page.addHeading(fmt::format("Run {}, {}", run.id, nameOf(run.kind)));
        std::vector<std::vector<std::string>> records{{"started", run.startedAt},
                                                      {"device", run.deviceId},
                                                      {"source", run.source},
                                                      {"notes", run.notes}};
        for (const auto& [key, value] : run.conditions)
            records.push_back({key, value});
        std::erase_if(records, [](const auto& record) { return record.back().empty(); });
        page.addTable({{"Condition"}, {"Value"}}, records);
    }
    for (const auto& device : devicesOf(*input.rows)) {
        page.addHeading("Roofs of " + fullName(*device));
        std::vector<std::vector<std::string>> records;
        for (const Roof& roof : device->roofs)
            records.push_back(
                {roof.name, formatQuantity(roof.perSecond, rateUnit(roof)), nameOf(roof.origin),
                 roof.movement() > 0 ? formatPercent(roof.movement()) : "", roof.method});
        page.addTable(
            {{"Roof"}, numberColumn("Rate"), {"Origin"}, numberColumn("Moves by"), {"Method"}},
            records);
        if (!device->sources.empty())
            page.addParagraph("Sources: " + joinText(device->sources, "; "));
    }
    std::set<std::string> bases;
    for (const Row& row : *input.rows) {
        if (row.estimate)
            bases.insert(row.estimate->basis.text());
    }
    if (!bases.empty())
        page.addHeading("What the estimates are based on");
    for (const std::string& basis : bases)
        page.addParagraph(basis);
}

} // namespace

std::vector<SharedScene> reportScenes(const ReportInput& input) {
    std::vector<FigureSpec> specs = input.figures;
    if (specs.empty()) {
        for (const ViewKind view : allViews())
            specs.push_back({.view = view, .analysis = input.analysis, .session = input.session});
    }
    std::ranges::stable_sort(
        specs, {}, [](const FigureSpec& spec) { return viewOf(spec.view).placeInReport; });
    std::vector<SharedScene> scenes;
    for (FigureSpec& spec : specs) {
        spec.showsNotes = false; // they go under it, where all of them fit
        settleChoices(input.rows, spec);
        if (SharedScene scene = buildScene(input.rows, spec); !scene->isEmpty())
            scenes.push_back(std::move(scene));
    }
    return scenes;
}

ReportFigure drawForReport(const SharedScene& scene) {
    Names sentences = scene->findings;
    sentences.insert(sentences.end(), scene->notes.begin(), scene->notes.end());
    return {renderFigure(scene, FigureFormat::Svg), joinText(sentences, " ")};
}

std::string reportHtml(const ReportInput& input, const std::vector<ReportFigure>& figures) {
    HtmlPage page(input.title.empty() ? "Rafter report" : input.title,
                  fmt::format("{}. Written by Rafter {}.", countOf(input.rows->size(), "row"),
                              rafterVersion()));
    const AdviceReport advised = adviceOn(input);
    const std::vector<AdviceSection>& advice = advised.sections;
    const bool advises = !advice.empty() && !advice.front().answer.empty();
    page.addSection("Summary");
    // No kernel matters as much as a GPU that sits idle.
    for (const Run& run : input.session->runs) {
        if (run.info.step)
            page.addHeading(describeStep(*run.info.step).front());
    }
    addContents(page, advises ? advice.front() : answerOf(*input.rows), headlineOf(advised.advice));
    if (!figures.empty())
        page.addSection("Plots");
    for (const ReportFigure& figure : figures)
        page.addFigure(figure.svg, figure.caption);
    if (const auto compared =
            input.comparison ? input.comparison : latestComparison(*input.session);
        compared && compared->comparison.hasCommonCase())
        addComparison(page, *compared);
    addAdvice(page, input, std::span(advice).subspan(advises ? 1 : 0));
    addResults(page, *input.rows);
    addConditions(page, input);
    return page.html();
}

void writeReport(const ReportInput& input, const std::filesystem::path& path) {
    std::vector<ReportFigure> figures;
    for (const SharedScene& scene : reportScenes(input))
        figures.push_back(drawForReport(scene));
    writeFileAtomically(path, reportHtml(input, figures));
}

} // namespace rafter
