#include "core/plot/views/row_text.h"

#include "core/advice/verdicts.h"
#include "core/analysis/explain.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace rafter {
namespace {

// Keeps the first few different texts, in order, and stays quick on any number.
struct FewTexts {
    static constexpr std::size_t most = 4;
    std::vector<std::string> texts;
    bool more = false;

    void add(const std::string& text) {
        if (text.empty() || std::ranges::find(texts, text) != texts.end())
            return;
        if (texts.size() < most)
            texts.push_back(text);
        else
            more = true;
    }
    std::string joined(std::string_view separator) const {
        return joinText(texts, separator) + (more ? fmt::format("{}and others", separator) : "");
    }
};

std::string measurementLine(const Row& row, double seconds) {
    std::string line = (row.isImported() ? "Imported " : "Measured ") + formatSeconds(seconds);
    if (const std::optional<double> spread = row.result->timing->spread)
        line += ", spread " + formatPercent(*spread);
    if (const std::optional<double> fraction = row.fractionOfRoof())
        line += ", " + formatPercent(*fraction) + " of its roof";
    return line;
}

std::string rateLine(const Row& row, double seconds) {
    std::string traffic = formatQuantity(row.bytes / seconds, "B/s");
    if (row.flops <= 0)
        return traffic;
    return fmt::format("{} and {}, at {} FLOP/byte",
                       formatQuantity(row.flops / seconds, rateUnit(row.workload)), traffic,
                       row.intensity() < 100 ? fmt::format("{:.3g}", row.intensity())
                                             : formatCount(row.intensity()));
}

} // namespace

std::vector<std::string> describeRow(const Row& row) {
    std::vector<std::string> lines{elided(labelOf(row.workload), 120), caseKey(row.workload)};
    if (row.device)
        lines.push_back(fullName(*row.device));
    if (const std::optional<double> seconds = row.measuredSeconds())
        lines.push_back(measurementLine(row, *seconds));
    if (row.estimate)
        lines.push_back(
            "Estimate " + formatSeconds(row.estimate->seconds) +
            (row.estimate->hasInterval() ? " (" + intervalText(*row.estimate) + ")" : ""));
    if (row.bound)
        lines.push_back(fmt::format("Bound {}, limited by {}", formatSeconds(row.bound->seconds),
                                    limitText(row)));
    if (const std::optional<double> seconds = row.bestSeconds())
        lines.push_back(rateLine(row, *seconds));
    if (row.hasVerdict())
        lines.push_back(fmt::format("{} {} against {}: {}", formatRatio(row.speedup->value),
                                    row.speedup->measured ? "measured" : "estimated",
                                    elided(speedupAgainst(row), 60), verdictLabel(row)));
    addOnce(lines, whyNoSpeedup(row));
    for (std::string& caveat : caveats(row))
        lines.push_back(std::move(caveat));
    return lines;
}

std::string predictionSource(const Row& row) {
    return row.estimate ? "estimate" : "bound";
}

std::string joinedWithAnd(const std::vector<std::string>& parts) {
    if (parts.size() < 2)
        return joinText(parts, "");
    return joinText({parts.begin(), parts.end() - 1}, ", ") + " and " + parts.back();
}

std::optional<std::string> basisNote(const std::set<Basis>& bases) {
    FewTexts distinct;
    // A basis that only adds a caveat need not repeat the plain one, which sorts before it.
    for (const Basis& basis : bases) {
        const bool repeats = !basis.caveats().empty() && bases.contains({basis.fit});
        distinct.add(repeats ? "for some, " + basis.caveats() : basis.text());
    }
    if (distinct.texts.empty())
        return std::nullopt;
    return "Estimates: " + distinct.joined("; ") + ".";
}

std::vector<std::string> provenanceNotes(const std::vector<Row>& rows,
                                         const std::vector<std::size_t>& shown) {
    struct Origin {
        FewTexts providers;
        FewTexts caches;
    };
    std::map<RunKind, Origin> origins;
    std::set<Basis> bases;
    for (const std::size_t index : shown) {
        const Row& row = rows[index];
        if (!row.measuredSeconds()) {
            if (row.estimate)
                bases.insert(row.estimate->basis);
            continue;
        }
        Origin& origin = origins[row.isImported() ? RunKind::Imported : RunKind::Measured];
        origin.providers.add(row.result->provider);
        if (row.run && row.run->conditions.contains("cache"))
            origin.caches.add(row.run->conditions.at("cache"));
    }
    Names sentences;
    for (const auto& [kind, origin] : origins) {
        const auto& [providers, caches] = origin;
        if (!providers.texts.empty())
            sentences.push_back(fmt::format(
                "{} {}{}.", kind == RunKind::Imported ? "Imported times of" : "Measured with",
                elided(providers.joined(", "), 120),
                caches.texts.empty() ? "" : ", " + joinedWithAnd(caches.texts) + " cache"));
    }
    std::vector<std::string> notes;
    addOnce(notes, joinText(sentences, " "));
    if (const auto note = basisNote(bases))
        notes.push_back(*note);
    return notes;
}

} // namespace rafter
