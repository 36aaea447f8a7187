#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/write/row_table.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

// Rows for a person at a terminal.
namespace rafter {
namespace {

// The words in which rows with the same label and recipe differ: without them they would look
// alike.
std::set<std::string> distinguishingKeys(const std::vector<Row>& rows) {
    std::map<std::string, std::vector<Word>> firstWithLabel;
    std::set<std::string> keys;
    const auto addMissing = [&](const std::vector<Word>& words, const std::vector<Word>& others) {
        for (const Word& word : words) {
            const auto other = std::ranges::find(others, word.key, &Word::key);
            if (other == others.end() || other->value != word.value)
                keys.insert(word.key);
        }
    };
    for (const Row& row : rows) {
        const std::vector<Word> words = toWordLine(row.workload).words;
        const std::string label = fmt::format("{}\n{}\n{}", labelOf(row.workload),
                                              row.workload.recipe ? row.workload.recipe->name : "",
                                              row.device ? row.device->id : "");
        const std::vector<Word>& first = firstWithLabel.try_emplace(label, words).first->second;
        addMissing(words, first);
        addMissing(first, words);
    }
    for (const char* shownElsewhere : {"count", "flops", "bytes", "provider"})
        keys.erase(shownElsewhere);
    return keys;
}

std::string variantOf(const Workload& workload, const std::set<std::string>& keys) {
    if (keys.empty())
        return {};
    std::vector<std::string> parts;
    for (const Word& word : toWordLine(workload).words) {
        if (keys.contains(word.key))
            parts.push_back(word.key + "=" + word.value);
    }
    return elided(joinText(parts, " "), 48);
}

std::string estimateText(const Estimate& estimate) {
    const double halfWidth = (estimate.highSeconds - estimate.lowSeconds) / 2 / estimate.seconds;
    return formatSeconds(estimate.seconds) +
           (halfWidth > 0 ? fmt::format(" ±{:.0f}%", 100 * halfWidth) : "");
}

std::string verdictText(const Speedup& speedup) {
    return nameOf(speedup.verdict) + (speedup.measured   ? ""
                                      : speedup.borrowed ? " (borrowed)"
                                                         : " (est.)");
}

std::vector<Cell> summaryCells(const Row& row, const std::set<std::string>& keys, bool withDevice) {
    const Workload& workload = row.workload;
    const std::optional<double> seconds = row.measuredSeconds();
    const bool imported = row.isImported();
    const bool compared = row.hasVerdict();
    const auto when = [](bool condition, auto text) { return condition ? Cell(text()) : Cell(); };
    return {
        elided(labelOf(workload), 44),
        variantOf(workload, keys),
        workload.recipe                        ? workload.recipe->name
        : workload.op() == Operation::Observer ? nameOf(workload.observer().type)
                                               : "",
        when(withDevice && row.device, [&] { return row.device->id; }),
        elided(imported ? row.result->provider : row.distinctProvider(), 20),
        when(workload.count != 1, [&] { return workload.count; }),
        fmt::format("{:.{}f}", row.intensity(), row.intensity() < 10 ? 2 : 0),
        when(row.bound.has_value(), [&] { return nameOf(row.limit().value()); }),
        when(row.bound.has_value(), [&] { return formatSeconds(row.bound->seconds); }),
        when(row.estimate && (!seconds || imported), [&] { return estimateText(*row.estimate); }),
        when(seconds.has_value(), [&] { return formatSeconds(*seconds); }),
        when(seconds.has_value(),
             [&] {
                 return workload.isProduct() || workload.op() == Operation::Kernel
                            ? formatQuantity(row.flops / *seconds, rateUnit(workload))
                            : formatQuantity(row.bytes / *seconds, "B/s");
             }),
        when(row.fractionOfRoof().has_value(),
             [&] { return fmt::format("{:.0f}%", 100 * *row.fractionOfRoof()); }),
        when(seconds && row.referenceSeconds,
             [&] {
                 return fmt::format("{} {}", formatRatio(*seconds / *row.referenceSeconds),
                                    row.referenceMeasured ? "measured" : "estimate");
             }),
        when(compared, [&] { return formatRatio(row.speedup->value); }),
        when(compared, [&] { return verdictText(*row.speedup); }),
        when(row.result && row.result->sqnrDb, [&] { return formatDecibels(*row.result->sqnrDb); }),
        when(row.status != Status::Ok, [&] { return nameOf(row.status); }),
    };
}

} // namespace

Table rowSummary(const std::vector<Row>& rows) {
    const bool severalDevices = std::ranges::any_of(rows, [&](const Row& row) {
        return row.device && rows[0].device ? row.device->id != rows[0].device->id
                                            : row.device != rows[0].device;
    });
    return {{{"workload"},
             {"with"},
             {"recipe"},
             {"device"},
             {"provider"},
             numberColumn("count"),
             numberColumn("FLOP/B"),
             {"limit"},
             numberColumn("bound"),
             numberColumn("estimate"),
             numberColumn("measured"),
             numberColumn("rate"),
             numberColumn("of roof"),
             numberColumn("time against ours"),
             numberColumn("speed-up"),
             {"verdict"},
             numberColumn("SQNR"),
             {"status"}},
            rows.size(),
            [&rows, keys = distinguishingKeys(rows), severalDevices](std::size_t index) {
                return summaryCells(rows[index], keys, severalDevices);
            }};
}

} // namespace rafter
