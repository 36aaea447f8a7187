#include "app/cli/row_output.h"

#include "app/cli/common_options.h"
#include "app/cli/terminal.h"
#include "core/advice/answer.h"
#include "core/advice/conclusions.h"
#include "core/advice/lowering.h"
#include "core/analysis/explain.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/kernel_limits.h"
#include "core/io/write/row_table.h"
#include "core/workload/words.h"

#include <algorithm>
#include <functional>
#include <iostream>

#include <fmt/format.h>

namespace rafter {
namespace {

using RowRemarks = std::function<std::vector<std::string>(const Row&)>;

// Each distinct remark once, with the first row that it is about. Only the first few are spelt out.
std::vector<std::string> groupedRemarks(const std::vector<Row>& rows, const RowRemarks& remarksOf,
                                        std::size_t mostLines = 8) {
    struct Remark {
        std::string text;
        const Row* firstRow = nullptr;
        std::size_t otherRows = 0;
    };
    std::vector<Remark> remarks;
    std::size_t leftOut = 0;
    for (const Row& row : rows) {
        for (std::string& text : remarksOf(row)) {
            if (const auto known = std::ranges::find(remarks, text, &Remark::text);
                known != remarks.end())
                ++known->otherRows;
            else if (remarks.size() < mostLines)
                remarks.push_back({std::move(text), &row});
            else
                ++leftOut;
        }
    }
    const bool severalDevices = std::ranges::any_of(rows, [&](const Row& row) {
        return row.device && rows.front().device && row.device->id != rows.front().device->id;
    });
    std::vector<std::string> lines;
    for (const Remark& remark : remarks) {
        const Workload& workload = remark.firstRow->workload;
        lines.push_back(fmt::format(
            "{}{}{}{}{}: {}", elided(labelOf(workload), 44),
            workload.recipe && !workload.hasUnknownFlops() ? " in " + workload.recipe->label() : "",
            remark.firstRow->distinctProvider().empty()
                ? ""
                : " by " + elided(remark.firstRow->distinctProvider(), 24),
            severalDevices && remark.firstRow->device ? " on " + remark.firstRow->device->id : "",
            remark.otherRows > 0 ? fmt::format(" and {} more", remark.otherRows) : "",
            elided(remark.text, 600)));
    }
    if (leftOut > 0)
        lines.push_back(
            fmt::format("There are {} more such notes; --format csv has them all.", leftOut));
    return lines;
}

std::vector<std::string> reasonOf(const Row& row) {
    if (row.message.empty())
        return {};
    if (row.status == Status::Ok)
        return {row.message};
    const std::string remedy = row.device ? weightOnlyRemedy(row.workload, *row.device) : "";
    return {nameOf(row.status) + ": " + row.message + (remedy.empty() ? "" : ". " + remedy)};
}

Names calibrationProblems(const std::vector<Row>& rows) {
    return rows.empty() ? Names() : rows.front().analysis->calibrations->problems;
}

// What a script's user must see too.
std::vector<std::string> warningLines(const std::vector<Row>& rows) {
    std::vector<std::string> lines = groupedRemarks(rows, [](const Row& row) {
        return isBroken(row.status) ? reasonOf(row) : std::vector<std::string>();
    });
    if (const auto disturbed = std::ranges::count_if(rows, &Row::isDisturbed); disturbed > 0)
        lines.push_back(fmt::format("Other programs disturbed {}: see the field `quality`.",
                                    countOf(disturbed, "time")));
    std::ranges::copy(calibrationProblems(rows), std::back_inserter(lines));
    return lines;
}

// The lines under a table. The answer has counted the disturbed times already.
std::vector<std::string> summaryLines(const std::vector<Row>& rows, bool explains) {
    const std::size_t mostLines = explains ? 40 : 3;
    std::vector<std::string> lines = groupedRemarks(rows, reasonOf, mostLines);
    const auto remarksOf = [&](const Row& row) {
        Names remarks = explains || !row.isDisturbed() ? caveats(row) : Names();
        if (explains)
            addOnce(remarks, whyNoSpeedup(row));
        else
            std::erase(remarks, libraryCaveat(row));
        return remarks;
    };
    std::ranges::move(groupedRemarks(rows, remarksOf, mostLines), std::back_inserter(lines));
    std::ranges::copy(calibrationProblems(rows), std::back_inserter(lines));
    if (explains) {
        std::ranges::move(conclusionsOf(rows), std::back_inserter(lines));
        return lines;
    }
    for (const LoweringSummary& summary : compareLowerings(rows))
        lines.push_back(describeLowering(summary, rows).back());
    return lines;
}

} // namespace

void printRows(const std::vector<Row>& rows, const Arguments& arguments, const Names& preface) {
    const OutputFormat format = formatFrom(arguments);
    if (format != OutputFormat::Table) {
        std::ranges::for_each(preface, printNote);
        printTable(rowTable(rows, format), format);
        std::ranges::for_each(warningLines(rows), printNote);
        return;
    }
    AdviceSection answer = answerOf(rows);
    if (!preface.empty()) {
        answer.answer = preface.front();
        answer.lines.insert(answer.lines.begin(), preface.begin() + 1, preface.end());
    }
    printSection(answer);
    printTable(rowTable(rows, format));
    if (const Names lines = summaryLines(rows, arguments.has("--explain")); !lines.empty())
        printText("\n" + joinText(lines, "\n"));
}

int exitStatusOf(const std::vector<Row>& rows) {
    return std::ranges::any_of(rows, isBroken, &Row::status) ? exitCaseFailed : exitDone;
}

} // namespace rafter
