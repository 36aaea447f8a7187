#include "app/gui/inspector/inspector_text.h"

#include "app/gui/common/text.h"
#include "app/gui/table/row_model.h"
#include "core/advice/verdicts.h"
#include "core/analysis/compare.h"
#include "core/analysis/explain.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/measurements.h"
#include "core/workload/words.h"

#include <QAction>
#include <fmt/format.h>

namespace rafter::gui {
namespace {

QString tinted(const QString& html, Tone tone) {
    return "<span style='color:" + toneColour(tone).name() + "'>" + html + "</span>";
}

QString paragraph(const QString& html) {
    return html.isEmpty() ? html : "<p style='margin-top:0;margin-bottom:5px'>" + html + "</p>";
}

QString titled(const QString& title, const QString& body) {
    if (body.isEmpty())
        return {};
    return "<p style='margin-top:9px;margin-bottom:2px'><b>" + title + "</b></p>" + body;
}

QString fact(const std::string& name, const std::string& value, const std::string& aside = {}) {
    if (value.empty())
        return {};
    return "<tr><td style='padding-right:8px'>" + tinted(escaped(elided(name, 18)), Tone::Muted) +
           "</td><td>" + escaped(elided(value, 600)) + ' ' + tinted(escaped(aside), Tone::Muted) +
           "</td></tr>";
}

QString facts(const QString& lines) {
    return lines.isEmpty() ? lines : "<table cellspacing=1>" + lines + "</table>";
}

QString timesHtml(const Row& row) {
    QString lines;
    if (const std::optional<double> seconds = row.measuredSeconds()) {
        const std::optional<double> spread = row.result->timing->spread;
        lines += fact(row.isImported() ? "Imported" : "Measured", formatSeconds(*seconds),
                      row.isDisturbed() ? nameOf(Quality::Disturbed)
                      : spread          ? "spread " + formatPercent(*spread)
                                        : "");
        lines += fact("Rate", row.flops > 0
                                  ? formatQuantity(row.flops / *seconds, rateUnit(row.workload))
                                  : formatQuantity(row.bytes / *seconds, "B/s"));
    }
    if (const std::optional<double> fraction = row.fractionOfRoof())
        lines += fact("Of its roof", formatPercent(*fraction));
    if (const std::optional<Estimate>& estimate = row.estimate) {
        lines += fact("Estimate", formatSeconds(estimate->seconds));
        if (estimate->hasInterval())
            lines += fact("80% within", intervalText(*estimate));
    }
    if (row.bound)
        lines += fact("Bound", formatSeconds(row.bound->seconds), limitText(row));
    if (row.referenceSeconds && row.referenceMeasured)
        lines += fact("Rafter's own", formatSeconds(*row.referenceSeconds), "measured");
    if (row.result && row.result->sqnrDb)
        lines += fact("SQNR", formatDecibels(*row.result->sqnrDb));
    return facts(lines);
}

QString verdictHtml(const Row& row) {
    const std::string why = whyVerdict(row);
    if (!row.speedup || why.empty())
        return paragraph(escaped(whyNoSpeedup(row)));
    const Speedup& speedup = *row.speedup;
    const QString label =
        "<b>" + escaped(formatRatio(speedup.value) + ", " + verdictLabel(row)) + "</b>";
    const std::string interval = std::string(speedup.measured ? "measured, " : "estimated, ") +
                                 formatRatio(speedup.low) + " to " + formatRatio(speedup.high);
    return paragraph(tinted(label, verdictTone(row).value_or(Tone::Muted)) + "<br>" +
                     tinted(escaped(interval), Tone::Muted)) +
           paragraph(escaped(describeGainingRanges(row))) + paragraph(escaped(why));
}

QString stagesHtml(const Row& row) {
    const std::vector<StageTime> timed = row.result ? row.result->stages : std::vector<StageTime>();
    if (row.stages.size() < 2 && timed.size() < 2)
        return {};
    const auto cell = [](const QString& html) { return "<td align=right>" + html + "</td>"; };
    const auto time = [&](const std::vector<double>* seconds, std::size_t index) {
        return cell(seconds && index < seconds->size() ? escaped(formatSeconds((*seconds)[index]))
                                                       : "");
    };
    const auto measured = [&](const std::string& name) {
        const auto found = std::ranges::find(timed, name, &StageTime::name);
        return found == timed.end() ? QString() : cell(escaped(formatSeconds(found->seconds)));
    };
    QString html = "<table width='100%' style='font-size:small'><tr><td></td>" +
                   cell(tinted("bound", Tone::Muted)) + cell(tinted("estimate", Tone::Muted)) +
                   (timed.empty() ? "" : cell(tinted("measured", Tone::Muted))) + "</tr>";
    for (std::size_t index = 0; index < row.stages.size(); ++index) {
        html += "<tr><td>" + escaped(row.stages[index].name) + "</td>" +
                time(row.bound ? &row.bound->stageSeconds : nullptr, index) +
                time(row.estimate ? &row.estimate->stageSeconds : nullptr, index) +
                measured(row.stages[index].name) + "</tr>";
    }
    for (const StageTime& stage : timed) {
        if (std::ranges::count(row.stages, stage.name, &Stage::name) == 0)
            html += "<tr><td colspan=3>" + escaped(stage.name) + "</td>" + measured(stage.name) +
                    "</tr>";
    }
    return html + "</table>";
}

QString arithmeticHtml(const Row& row) {
    QString bytes;
    for (const std::string& line : bytesArithmetic(row))
        bytes += paragraph(escaped(line));
    if (row.bytes > 0 && !row.workload.hasUnknownFlops()) {
        bytes += paragraph(escaped(formatBytes(row.bytes)) + " in all: " +
                           QString::number(row.intensity(), 'f', 2) + " FLOP per byte.");
    }
    return titled("FLOPs", paragraph(escaped(flopsArithmetic(row)))) + titled("Bytes", bytes);
}

QString conditionsHtml(const Row& row) {
    QString lines;
    if (row.result) {
        lines += fact("provider", row.result->provider) +
                 fact("kernel", elided(shortKernelName(row.result->kernel), 120));
        if (row.result->timing && row.result->timing->samples > 0)
            lines += fact("samples", std::to_string(row.result->timing->samples));
        const std::map<std::string, double>& figures = row.result->figures;
        if (figures.contains(figure::clockHertz))
            lines += fact("clock", formatQuantity(figures.at(figure::clockHertz), "Hz"));
        if (figures.contains(figure::peakMemoryBytes))
            lines += fact("memory", formatBytes(figures.at(figure::peakMemoryBytes)));
    }
    if (row.run) {
        lines +=
            fact("run", std::to_string(row.run->id), localTime(row.run->startedAt).toStdString());
        for (const auto& [key, value] : row.run->conditions)
            lines += fact(key, value);
    }
    return facts(lines);
}

QString actionLink(const QString& action, const QString& html, const QString& after = {}) {
    return paragraph("<a href='" + action + "' style='text-decoration:none'>" + html + "</a> " +
                     tinted(after, Tone::Muted));
}

// The actions named PREFIX.0, PREFIX.1 and so on.
QString numberedLinks(const Workbench& bench, const QString& prefix) {
    QString links;
    for (int index = 0; index < 4; ++index) {
        const QAction* action = bench.action(prefix + '.' + QString::number(index));
        if (action && action->isVisible())
            links +=
                actionLink(action->objectName(), action->text().replace("&&", "&").toHtmlEscaped());
    }
    return links;
}

QString contentsHtml(const RowSet& set) {
    if (!set.snapshot->data.setting(setting::example).empty()) {
        return paragraph("This is an example. The first thing that you add replaces it. Click a "
                         "point to learn what limits it.");
    }
    if (set.rows->empty() && !set.snapshot->data.entries.empty())
        return paragraph("Choose a device to predict these workloads on, or measure them.");
    return set.rows->empty() ? "" : paragraph("Click a point or a row to learn what limits it.");
}

} // namespace

QString diagnosisHtml(const Row& row) {
    const std::string advice = diagnosis(row);
    QString html;
    if (row.status != Status::Ok && advice.find(row.message) == std::string::npos)
        html += paragraph(tinted(escaped(statusText(row)), Tone::Bad));
    return html + paragraph(escaped(advice));
}

QString detailsHtml(const Row& row, const QString& againstPinned, const QSet<QString>& unfolded) {
    QString html = paragraph(againstPinned);
    for (const std::string& caveat : caveats(row))
        html += paragraph(tinted(escaped(caveat), Tone::Warning));
    const QString baseline =
        escaped(row.speedup ? elided(speedupAgainst(row), 60) : row.baseline().name);
    const auto folded = [&](const QString& title, const QString& body) {
        const bool isOpen = unfolded.contains(title);
        if (body.isEmpty())
            return body;
        return titled("<a href='fold:" + title + "' style='text-decoration:none'>" +
                          (isOpen ? "▾ " : "▸ ") + title + "</a>",
                      isOpen ? body : " ");
    };
    return html + titled("Time of one call", timesHtml(row)) +
           titled("Against " + baseline, verdictHtml(row)) +
           folded("Arithmetic", stagesHtml(row) + arithmeticHtml(row)) +
           folded("Conditions",
                  conditionsHtml(row) +
                      paragraph(row.estimate ? "Estimate: " + escaped(row.estimate->basis.text())
                                             : ""));
}

QString againstRunHtml(const Row& row, const RowSet& set) {
    const SessionData& session = set.snapshot->data;
    const std::int64_t id = set.listing.baselineRun;
    const auto run =
        std::ranges::find(session.runs, id, [](const Run& one) { return one.info.id; });
    if (run == session.runs.end() || !row.measuredSeconds() || row.run->id == id ||
        run->info.deviceId != row.run->deviceId)
        return {};
    Run same{run->info};
    std::ranges::copy_if(run->results, std::back_inserter(same.results),
                         [&](const auto& result) { return result->workload == row.workload; });
    const Comparison compared = compareRows(runRows(same, row.device.get(), {}), {row});
    const Difference& difference = compared.differences.front();
    if (!difference.relativeChange)
        return {};
    return "<b>" + escaped(fmt::format("Against run {}: {}", id, nameOf(difference.change))) +
           "</b><br>" +
           escaped(fmt::format("It took {} there, and {:+.1f}% here, with noise of {}. {}",
                               formatSeconds(difference.beforeSeconds.value()),
                               100 * *difference.relativeChange, formatPercent(difference.noise),
                               joinText(compared.warnings, " ")));
}

QString overviewHtml(const Workbench& bench) {
    const RowSet& set = *bench.rows.current();
    QString html = contentsHtml(set);
    for (const Run& run : set.snapshot->data.runs) {
        if (run.info.step)
            html += titled(QString("Run %1").arg(run.info.id),
                           paragraph(escaped(describeStep(*run.info.step).front())));
    }
    if (!set.index->steps().empty())
        html += actionLink("view.Time", "See where the time goes");
    if (set.furthestBelowRoof) {
        const Row& row = (*set.rows)[*set.furthestBelowRoof];
        html += titled("Furthest below its roof",
                       actionLink("edit.selectFurthest", escaped(elided(labelOf(row.workload), 40)),
                                  "at " + toQt(formatPercent(row.fractionOfRoof().value_or(0)))));
    }
    html +=
        titled("Add workloads", actionLink("add.file", "From a model, table or profile…",
                                           "<br>or drop the file on this window") +
                                    actionLink("add.suite", "From a suite…", "such as ResNet-50") +
                                    actionLink("add.form", "One shape, by form…"));
    if (!set.snapshot->data.entries.empty()) {
        html += titled("Then", actionLink("view.Sweep", "See at which sizes quantizing pays") +
                                   actionLink("view.Advice", "Get advice for each layer") +
                                   actionLink("measure.all", "Measure the real times"));
    }
    return html + titled("Recent sessions", numberedLinks(bench, "file.recent")) +
           titled("Examples", numberedLinks(bench, "file.example"));
}

} // namespace rafter::gui
