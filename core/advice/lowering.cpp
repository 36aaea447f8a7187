#include "core/advice/lowering.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>

namespace rafter {
namespace {

std::optional<double> secondsIn(const Row& row, bool measured) {
    if (measured)
        return row.cleanSeconds();
    return row.estimate && row.status == Status::Ok && !row.result
               ? std::optional(row.estimate->seconds)
               : std::nullopt;
}

bool isLowered(const Row& row) {
    return row.workload.isLowered();
}

std::string layerWords(Workload workload) {
    if (workload.isLowered())
        workload.conv().lowering = Lowering::Conv;
    return toWords(workload);
}

// Between borrowed estimates, only an assumed factor tells the two ways apart.
bool canCompare(const Row& conv, const Row& gemm, bool measured) {
    return measured ? conv.run->kind == gemm.run->kind && timedAlike(*conv.run, *gemm.run)
                    : !conv.estimate->borrowed && !gemm.estimate->borrowed;
}

bool clearlyBeats(const Row& row, const Row& other, bool measured) {
    if (!measured)
        return row.estimate->highSeconds < other.estimate->lowSeconds;
    return *other.cleanSeconds() / *row.cleanSeconds() >
           1 + noiseBetween(*row.result->timing, *other.result->timing);
}

LoweringSummary summarize(const std::vector<Row>& rows, const std::vector<std::size_t>& members,
                          bool measured) {
    const Row& first = rows[members.front()];
    LoweringSummary summary{first.device->id, first.workload.recipe->name, measured};
    if (!first.distinctProvider().empty())
        summary.recipe += " by " + first.distinctProvider();
    // A list may hold one shape several times, and each is a layer.
    std::map<std::string, std::deque<std::size_t>> lowered;
    for (const std::size_t index : members) {
        if (isLowered(rows[index]) && secondsIn(rows[index], measured))
            lowered[layerWords(rows[index].workload)].push_back(index);
    }
    for (const std::size_t index : members) {
        const Row& row = rows[index];
        const std::optional<double> seconds = secondsIn(row, measured);
        if (isLowered(row) || !seconds)
            continue;
        const auto count = static_cast<double>(row.workload.count);
        summary.totalSeconds += *seconds * count;
        std::deque<std::size_t>& partners = lowered[layerWords(row.workload)];
        if (partners.empty())
            continue;
        const Row& gemm = rows[partners.front()];
        partners.pop_front();
        if (!canCompare(row, gemm, measured))
            continue;
        LoweringChoice& choice =
            summary.choices.emplace_back(index, *seconds, secondsIn(gemm, measured).value());
        if (clearlyBeats(gemm, row, measured)) {
            choice.winner = Lowering::Gemm;
            summary.savedSeconds += (choice.convSeconds - choice.gemmSeconds) * count;
        } else if (clearlyBeats(row, gemm, measured)) {
            choice.winner = Lowering::Conv;
        }
    }
    return summary;
}

} // namespace

std::vector<LoweringSummary> compareLowerings(const std::vector<Row>& rows) {
    std::vector<LoweringSummary> summaries;
    if (std::ranges::none_of(rows, isLowered))
        return summaries;
    std::map<std::array<std::string, 3>, std::vector<std::size_t>> models;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        if (row.device && row.workload.isProduct())
            models[{row.device->id, row.workload.recipe->name, row.distinctProvider()}].push_back(
                index);
    }
    for (const auto& [key, members] : models) {
        LoweringSummary summary = summarize(rows, members, true);
        if (summary.choices.empty())
            summary = summarize(rows, members, false);
        const auto has = [&](bool lowered) {
            return std::ranges::any_of(members, [&](std::size_t index) {
                return rows[index].workload.op() == Operation::Conv &&
                       isLowered(rows[index]) == lowered;
            });
        };
        if (has(true) && has(false))
            summaries.push_back(std::move(summary));
    }
    return summaries;
}

std::vector<std::string> describeLowering(const LoweringSummary& summary,
                                          const std::vector<Row>& rows) {
    if (summary.choices.empty())
        return {fmt::format("Whether lowering wins in {} on {} is unknown until both ways have a "
                            "clean measurement.",
                            summary.recipe, summary.deviceId)};
    Names lines;
    std::int64_t layers = 0;
    std::int64_t wins = 0;
    for (const LoweringChoice& choice : summary.choices) {
        const Row& row = rows[choice.convRow];
        const auto [shorter, longer] = std::minmax(choice.convSeconds, choice.gemmSeconds);
        lines.push_back(
            fmt::format("{}: {}, {} against {}.", elided(labelOf(row.workload), 60),
                        choice.winner ? nameOf(*choice.winner) + " wins" : "too close to call",
                        formatSeconds(shorter), formatSeconds(longer)));
        layers += row.workload.count;
        wins += choice.winner == Lowering::Gemm ? row.workload.count : 0;
    }
    lines.push_back(fmt::format(
        "Lowering wins in {} of {} eligible layers, and saves {} of {} ({:.1f}%) in {} on {}, {}.",
        wins, layers, formatSeconds(summary.savedSeconds), formatSeconds(summary.totalSeconds),
        100 * summary.savedSeconds / summary.totalSeconds, summary.recipe, summary.deviceId,
        summary.measured ? "as measured" : "by the estimate"));
    return lines;
}

} // namespace rafter
