#include "core/analysis/compare.h"

#include "core/analysis/pairing.h"
#include "core/device/device_identity.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace rafter {
namespace {

std::string deviceIdOf(const Row& row) {
    return row.device ? row.device->id : "";
}

std::set<std::string> measuredDevices(const std::vector<Row>& rows) {
    std::set<std::string> ids;
    for (const Row& row : rows) {
        if (row.result)
            ids.insert(deviceIdOf(row));
    }
    return ids;
}

Difference differenceOf(const Row* before, const Row* after) {
    const Row& either = after ? *after : *before;
    Difference difference{either.workload, deviceIdOf(either)};
    if (before) {
        difference.beforeSeconds = before->measuredSeconds();
        difference.beforeProvider = before->result->provider;
    }
    if (after) {
        difference.afterSeconds = after->measuredSeconds();
        difference.afterProvider = after->result->provider;
    }
    if (!difference.afterSeconds) {
        difference.change =
            after && after->status != Status::Cancelled ? Change::Broken : Change::OnlyBefore;
        difference.unfinished = after && after->status == Status::Cancelled;
    } else if (!difference.beforeSeconds) {
        difference.change = Change::OnlyAfter;
    } else {
        const double ratio = *difference.afterSeconds / *difference.beforeSeconds;
        difference.relativeChange = ratio - 1;
        difference.noise = noiseBetween(*before->result->timing, *after->result->timing);
        if (std::abs(ratio - 1) > difference.noise)
            difference.change = ratio > 1 ? Change::Slower : Change::Faster;
    }
    return difference;
}

void warnOfConditions(const Row& before, const Row& after, std::set<std::string>& warnings) {
    const auto describe = [](const Row& row) {
        Conditions conditions = row.run->conditions;
        conditions["device"] = row.device ? fullName(*row.device) : "unknown";
        return conditions;
    };
    const Conditions later = describe(after);
    for (const auto& [key, value] : describe(before)) {
        if (const auto other = later.find(key); other != later.end() && other->second != value)
            warnings.insert(
                fmt::format("Conditions differ: {} was {} and is {}.", key, value, other->second));
    }
}

// A busy machine or a throttled clock shifts all samples alike, which no spread shows.
std::string aWarningOf(const Row& before, const Row& after) {
    for (const Row* row : {&after, &before}) {
        if (!row->result->warnings.empty())
            return row->result->warnings.back();
    }
    return {};
}

} // namespace

bool Comparison::hasCommonCase() const {
    return std::ranges::any_of(differences, [](const Difference& each) {
        return each.relativeChange || each.change == Change::Broken;
    });
}

Comparison compareRows(const std::vector<Row>& before, const std::vector<Row>& after) {
    // One device against another is a comparison worth making; among several, like goes with like.
    const bool byDevice = measuredDevices(before).size() > 1 || measuredDevices(after).size() > 1;
    const auto keyOf = [&](const Row& row) {
        return fmt::format("{}\n{}\n{}", caseKey(byAnyProvider(row.workload)), row.workload.name,
                           byDevice ? deviceIdOf(row) : "");
    };
    const std::vector<Partner> partners = partnersOf(before, after, keyOf);

    Comparison comparison;
    std::set<std::string> warnings;
    std::set<std::pair<const RunInfo*, const RunInfo*>> runPairs;
    std::set<const Row*> matched;
    std::vector<std::string> doubts;
    for (std::size_t index = 0; index < after.size(); ++index) {
        const Row& row = after[index];
        const auto [earlier, isSuperseded] = partners[index];
        if (isSuperseded)
            continue;
        if (earlier) {
            matched.insert(earlier);
            if (row.run && earlier->run &&
                runPairs.emplace(earlier->run.get(), row.run.get()).second)
                warnOfConditions(*earlier, row, warnings);
            if (const std::string& was = earlier->result->provider;
                was != row.result->provider && !was.empty() && !row.result->provider.empty())
                warnings.insert(fmt::format("Providers differ: {} is compared with {}.", was,
                                            row.result->provider));
        }
        if (row.measuredSeconds() || (earlier && earlier->measuredSeconds()))
            comparison.differences.push_back(differenceOf(earlier, &row));
        if (!earlier || !row.measuredSeconds() || !earlier->measuredSeconds() ||
            comparison.differences.back().change == Change::Same)
            continue;
        if (std::string doubt = aWarningOf(*earlier, row); !doubt.empty())
            doubts.push_back(std::move(doubt));
    }
    std::set<std::string> unreached;
    const std::set<std::string> laterDevices = measuredDevices(after);
    for (const Row& row : after) {
        if (!row.result && laterDevices.contains(deviceIdOf(row)))
            unreached.insert(keyOf(row));
    }
    for (const Row& row : before) {
        if (row.measuredSeconds() && !matched.contains(&row))
            comparison.differences.emplace_back(differenceOf(&row, nullptr)).unfinished =
                unreached.contains(keyOf(row));
    }
    if (byDevice && matched.empty())
        warnings.insert(fmt::format("Among several devices, each is compared only with itself, and "
                                    "the sides have {} against {}. Choose one run of each.",
                                    fmt::join(measuredDevices(before), ", "),
                                    fmt::join(laterDevices, ", ")));
    comparison.warnings.assign(warnings.begin(), warnings.end());
    if (!doubts.empty())
        comparison.warnings.push_back(fmt::format(
            "{} of the changes may not be real, since a time carries a warning such as: {}",
            doubts.size(), doubts.front()));
    return comparison;
}

} // namespace rafter
