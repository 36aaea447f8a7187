#include "core/plot/export.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/session_rows.h"
#include "app/cli/terminal.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/io/write/row_table.h"
#include "core/plot/choices.h"
#include "core/plot/report.h"
#include "core/plot/saved_view.h"
#include "core/plot/scene.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace rafter {
namespace {

template <typename Enum>
Enum exportChoice(const Arguments& arguments, const std::string& flag, Enum otherwise) {
    return fromName<Enum>(arguments.value(flag).value_or("")).value_or(otherwise);
}

int exportNumber(std::string_view text, std::string_view usage) {
    const std::optional<std::int64_t> number = parseInteger(text);
    if (!number || *number < 1 || *number > 1'000'000)
        throw InputError(fmt::format("{}, not '{}'.", usage, elided(text, 40)));
    return static_cast<int>(*number);
}

ExportOptions exportOptionsFrom(const Arguments& arguments) {
    ExportOptions options{.theme = exportChoice(arguments, "--theme", Theme::Light),
                          .title = arguments.value("--title")};
    if (const auto size = arguments.value("--size")) {
        constexpr std::string_view usage = "--size takes a width and a height, such as 900x560";
        const std::vector<std::string_view> sides = splitText(*size, 'x');
        if (sides.size() != 2)
            throw InputError(fmt::format("{}, not '{}'.", usage, elided(*size, 40)));
        options.size = {exportNumber(sides[0], usage), exportNumber(sides[1], usage)};
    }
    if (const auto dpi = arguments.value("--dpi"))
        options.dpi = exportNumber(*dpi, "--dpi takes a whole number, such as 300");
    return options;
}

// A row's name, or the words of any workload.
Workload subjectNamed(const std::string& text, const std::vector<Row>& rows) {
    Names names;
    for (const Row& row : rows) {
        if (row.workload.name == text)
            return row.workload;
        if (!row.workload.name.empty())
            names.push_back(row.workload.name);
    }
    if (text.find('=') == std::string::npos)
        throw InputError(fmt::format("The session has no workload named '{}'.{}", elided(text, 60),
                                     didYouMean(text, names)));
    return parseWorkload(text);
}

void chooseParts(const Arguments& arguments, const SharedRows& rows, FigureSpec& spec) {
    RooflineSpec& roofline = spec.roofline;
    const std::map<std::string, bool*> parts{{"labels", &roofline.labels},
                                             {"arrows", &roofline.arrows},
                                             {"trails", &roofline.trails},
                                             {"datasheet", &roofline.datasheetRoofs},
                                             {"measured", &roofline.measuredRoofs},
                                             {"legend", &spec.showsLegend},
                                             {"notes", &spec.showsNotes}};
    FigureSpec everyRoof{.devices = spec.devices};
    Names known;
    for (const RoofChoice& roof : settleChoices(rows, everyRoof).roofs)
        known.push_back(roof.name);
    for (const auto& [name, part] : parts)
        known.push_back(name);
    for (const bool show : {true, false}) {
        for (const std::string& name : arguments.items(show ? "--show" : "--hide")) {
            if (std::ranges::find(known, name) == known.end())
                throw InputError(fmt::format("The roofline has no '{}'. It has: {}.",
                                             elided(name, 40), joinText(known, ", ")));
            if (name != "legend" && name != "notes" && !viewOf(spec.view).offers(View::Roofs))
                throw InputError(
                    fmt::format("{} {} does not apply to the {} view. Try --view roofline.",
                                show ? "--show" : "--hide", name, nameOf(spec.view)));
            if (parts.contains(name))
                *parts.at(name) = show;
            else
                (show ? roofline.shownRoofs : roofline.hiddenRoofs).insert(name);
        }
    }
}

SavedView savedViewFrom(const Arguments& arguments, const SessionData& session) {
    const std::optional<std::string> name = arguments.value("--saved");
    if (!name)
        return {{.view = firstViewOf(session)}};
    const SavedViews views = savedViewsOf(session);
    if (const auto found = views.find(*name); found != views.end())
        return found->second;
    Names names;
    for (const auto& [other, view] : views)
        names.push_back(elided(other, 40));
    throw InputError(fmt::format("The session has no saved view '{}'. {}", elided(*name, 60),
                                 names.empty()
                                     ? "Save one with View > Save This View in the window."
                                     : "It has: " + joinText(names, ", ") + "."));
}

// The flags change what the saved view, or the default one, has.
FigureSpec figureSpecFrom(const Arguments& arguments, const SharedRows& rows,
                          const SessionData& session, FigureSpec spec) {
    // A session without workloads still has its roofs to show.
    if (session.entries.empty() && session.runs.empty())
        spec.devices = arguments.has("--device") ? devicesFrom(arguments) : session.devices;
    spec.view = exportChoice(arguments, "--view", spec.view);
    spec.analysis = settle(&session, overridesFrom(arguments), *arguments.environment);
    spec.filter.search = arguments.value("--search").value_or(spec.filter.search);
    spec.colourBy = exportChoice(arguments, "--colour-by", spec.colourBy);
    spec.xDimension = arguments.value("--x").value_or(spec.xDimension);
    spec.yDimension = arguments.value("--y").value_or(spec.yDimension);
    spec.metric = exportChoice(arguments, "--metric", spec.metric);
    if (const auto tokens = arguments.value("--tokens"))
        spec.filter.tokens = exportNumber(*tokens, "--tokens takes a whole number, such as 1");
    if (const auto workload = arguments.value("--workload"))
        spec.subject = subjectNamed(*workload, *rows);
    if (const auto recipe = arguments.value("--recipe"))
        spec.recipe = recipeNamed(*recipe);
    if (arguments.has("--show") || arguments.has("--hide"))
        chooseParts(arguments, rows, spec);
    return spec;
}

void refuseIdleOptions(const Arguments& arguments, ViewKind view) {
    using enum View::Choice;
    const std::map<std::string, View::Choice> choices{
        {"--workload", Subject}, {"--recipe", Quantized}, {"--x", XAxis},
        {"--y", YAxis},          {"--metric", Metric},    {"--colour-by", Colours}};
    for (const auto& [flag, choice] : choices) {
        const auto offersIt = [wanted = choice](ViewKind kind) {
            return viewOf(kind).offers(wanted);
        };
        if (const std::vector<ViewKind> views = allViews(); arguments.has(flag) && !offersIt(view))
            throw InputError(fmt::format("{} does not apply to the {} view. Try --view {}.", flag,
                                         nameOf(view),
                                         nameOf(*std::ranges::find_if(views, offersIt))));
    }
}

void exportRows(const SharedRows& all, const FigureSpec& spec, const std::filesystem::path& path,
                OutputFormat format) {
    std::vector<Row> rows;
    for (const std::size_t row :
         RowIndex(*all, spec.session.get()).sift(*all, spec.filter).rowsAtLeast(Visibility::Shown))
        rows.push_back((*all)[row]);
    std::ostringstream text;
    writeTable(text, rowTable(rows, format), format);
    writeFileAtomically(path, text.view());
}

void exportEveryView(const SharedRows& rows, const FigureSpec& spec, const Arguments& arguments,
                     const std::filesystem::path& pattern) {
    std::vector<FigureSpec> views;
    for (const ViewKind view : allViews())
        views.emplace_back(spec).view = view;
    for (const auto& file :
         exportFigures(allFigures(rows, views), pattern, exportOptionsFrom(arguments)))
        printNote("Wrote " + file.string());
}

void exportView(const SharedRows& rows, const FigureSpec& spec, std::optional<Viewport> zoom,
                const Arguments& arguments, const std::filesystem::path& path) {
    const SharedScene scene = buildScene(rows, spec);
    if (scene->isEmpty())
        throw InputError(
            fmt::format("The {} view has nothing to show. {}", nameOf(spec.view), scene->hint));
    ExportOptions options = exportOptionsFrom(arguments);
    options.viewport = zoom;
    exportFigure(scene, path, options);
    if (arguments.has("--caption"))
        fmt::print("{}\n", withoutControlCodes(captionOf(*scene)));
    for (const std::string& finding : scene->findings)
        printNote(finding);
}

ReportInput reportOn(const SharedRows& rows, const FigureSpec& spec, const Arguments& arguments) {
    const std::string stem = std::filesystem::path(arguments.positional.front()).stem();
    ReportInput report{.title = arguments.value("--title").value_or(stem),
                       .rows = rows,
                       .analysis = spec.analysis,
                       .figures = arguments.has("--view") || arguments.has("--saved")
                                      ? std::vector{spec}
                                      : std::vector<FigureSpec>(),
                       .advice = {.minSqnrDb = arguments.number("--min-sqnr")}};
    if (!arguments.has("--run"))
        report.session = spec.session;
    return report;
}

int runExport(const Arguments& arguments) {
    const std::filesystem::path path = arguments.value("--output").value_or("");
    const std::optional<FigureFormat> format = figureFormatOf(path);
    if (!format && lowerCase(path.extension().string()) != ".html")
        throw InputError("Name the file to write with -o. It must end in .png, .svg, .pdf, .csv, "
                         ".json or .html.");
    const bool namesView = arguments.has("--view") || arguments.has("--saved");
    if (arguments.has("--all") && (namesView || !format))
        throw InputError("--all writes a figure for each view, so it takes no --view or --saved, "
                         "and -o names a figure.");
    SessionData session = sessionFrom(arguments);
    const SavedView saved = savedViewFrom(arguments, session);
    if (!arguments.has("--all"))
        refuseIdleOptions(
            arguments,
            exportChoice(arguments, "--view", namesView ? saved.spec.view : ViewKind::Roofline));
    const auto rows = std::make_shared<const std::vector<Row>>(sessionRowsFrom(session, arguments));
    FigureSpec spec = figureSpecFrom(arguments, rows, session, saved.spec);
    if (arguments.has("--run"))
        session.runs.clear();
    spec.session = std::make_shared<SessionData>(std::move(session));
    spec.isForScripts = format == FigureFormat::Csv || format == FigureFormat::Json;

    if (arguments.has("--all")) {
        exportEveryView(rows, spec, arguments, path);
        return exitDone;
    }
    if (!namesView && spec.isForScripts)
        exportRows(rows, spec, path,
                   format == FigureFormat::Csv ? OutputFormat::Csv : OutputFormat::Json);
    else if (format)
        exportView(rows, spec, spec.view == saved.spec.view ? saved.viewport : std::nullopt,
                   arguments, path);
    else
        writeReport(reportOn(rows, spec, arguments), path);
    printNote("Wrote " + path.string());
    return exitDone;
}

} // namespace

Command exportCommand() {
    return {
        "export",
        "Write a session's plot, rows or report to a file",
        "FILE",
        "A .rafter session",
        joinOptions(
            {{naming(FileUse::Replaces,
                     {"--output",
                      "OUT",
                      "A figure (.png, .svg, .pdf), rows (.csv, .json) or a report (.html)",
                      {},
                      "-o"}),
              {"--view", "NAME",
               "The view to draw; roofline by default. With .csv or .json, write its plotted "
               "numbers",
               namesOf(ViewKind{})},
              {"--saved", "NAME", "A view that was saved in the window, with its filter and zoom"},
              {"--all", "",
               "Every view and saved view: -o all.pdf writes all-roofline.pdf and so on"},
              {"--caption", "", "Also print the figure's title, legend and notes as a caption"},
              {"--title", "TEXT", "Replaces the title; an empty one leaves it out"},
              {"--size", "WxH", "The figure's size in pixels of 1/96 inch; 900x560 by default"},
              {"--dpi", "N", "The resolution of a PNG; 192 by default"},
              {"--theme", "NAME", "Light by default", namesOf(Theme{})},
              {"--search", "TEXT",
               "Dim the points, or leave out the rows, that do not match a search such as "
               "down_proj, m=1 or m>1024"},
              {"--tokens", "N",
               "Show only the model's step with this many tokens, or else the next larger step"},
              {"--colour-by", "WHAT", "What to colour by; with device, all devices share one panel",
               namesOf(ColourBy{})},
              {"--show", "LIST", "Roofs to add to the roofline, such as fp32,l2", {}, "", true},
              {"--hide",
               "LIST",
               "Roofs to hide, or any of datasheet, measured, labels, arrows, trails, legend, "
               "notes",
               {},
               "",
               true},
              {"--workload", "NAME",
               "The workload of the payoff, sweep or breakdown view: a name, or words in quotes"},
              {"--recipe", "NAME", "The quantized recipe of the payoff or sweep view"},
              {"--x", "WORD", "The horizontal dimension of the payoff or sweep view, such as m"},
              {"--y", "WORD", "The vertical dimension of the payoff view, such as n"},
              {"--metric", "NAME", "What the sweep view plots; speedup by default",
               namesOf(SweepMetric{})},
              {"--min-sqnr", "DB", "In a report's advice, leave out recipes with a lower SQNR"}},
             sessionRowOptions()}),
        {"rafter export work.rafter -o roofline.pdf",
         "rafter export llama.rafter -o fp8.svg --view sweep --recipe fp8-rowwise --device "
         "h100-sxm,b200",
         "rafter export work.rafter -o report.html"},
        runExport};
}

} // namespace rafter
