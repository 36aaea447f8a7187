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

// Above 1 where the machine was slower the second time.
std::optional<double> slowdownIn(const char* figure, const Result& before, const Result& after) {
    const auto earlier = before.figures.find(figure);
    const auto later = after.figures.find(figure);
    if (earlier == before.figures.end() || later == after.figures.end() || earlier->second <= 0 ||
        later->second <= 0)
        return std::nullopt;
    return earlier->second / later->second;
}

std::optional<double> machineChangeBetween(const Row& before, const Row& after) {
    // Between two kinds of device, the machine is what is being compared.
    if (!before.device || !after.device || before.device->name != after.device->name ||
        !timedAlike(*before.run, *after.run))
        return std::nullopt;
    const Result& earlier = *before.result;
    const auto arithmetic = slowdownIn(figure::probeFlopsPerSecond, earlier, *after.result);
    const auto memory = slowdownIn(figure::probeBytesPerSecond, earlier, *after.result);
    if (arithmetic && memory) {
        const double memoryShare =
            std::min(1.0, before.bytes / earlier.figures.at(figure::probeBytesPerSecond) /
                              *before.measuredSeconds());
        return std::lerp(*arithmetic, *memory, memoryShare) - 1;
    }
    const auto clock = slowdownIn(figure::clockHertz, earlier, *after.result);
    return clock && before.limit() != Limit::Memory ? std::optional(*clock - 1) : std::nullopt;
}

void judgeTimes(Difference& difference, const Row& before, const Row& after) {
    if (before.isDisturbed() || after.isDisturbed()) {
        difference.change = Change::Inconclusive;
        difference.reason =
            after.isDisturbed() ? "the later time was disturbed" : "the earlier time was disturbed";
        return;
    }
    const double change = *difference.afterSeconds / *difference.beforeSeconds - 1;
    difference.relativeChange = change;
    difference.noise = noiseBetween(*before.result->timing, *after.result->timing);
    difference.machineChange = machineChangeBetween(before, after);
    if (std::abs(change) <= difference.noise)
        return;
    const double direction = change > 0 ? 1 : -1;
    if (direction * difference.ownChange() > difference.noise) {
        difference.change = change > 0 ? Change::Slower : Change::Faster;
    } else {
        difference.change = Change::Inconclusive;
        difference.reason =
            change > 0 ? "the machine itself was slower" : "the machine itself was faster";
    }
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
        if (difference.change == Change::Broken)
            difference.reason = statusText(*after);
    } else if (!difference.beforeSeconds) {
        difference.change = Change::OnlyAfter;
    } else {
        judgeTimes(difference, *before, *after);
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

// A throttled clock shifts all samples alike, which no spread shows.
std::string aWarningOf(const Row& before, const Row& after) {
    for (const Row* row : {&after, &before}) {
        if (!row->result->warnings.empty())
            return row->result->warnings.back();
    }
    return {};
}

} // namespace

double Difference::ownChange() const {
    const double whole = relativeChange.value_or(0);
    const double machine = machineChange.value_or(0);
    // The probe may excuse a change, and never makes one.
    return whole * machine > 0 ? (1 + whole) / (1 + machine) - 1 : whole;
}

std::size_t Comparison::count(Change change) const {
    return std::ranges::count(differences, change, &Difference::change);
}

bool Comparison::hasCommonCase() const {
    return std::ranges::any_of(differences, [](const Difference& each) {
        return (each.beforeSeconds && each.afterSeconds) || each.change == Change::Broken;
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
            comparison.differences.back().change == Change::Same ||
            comparison.differences.back().change == Change::Inconclusive)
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
        warnings.insert(fmt::format("With several devices, each is compared only with itself, but "
                                    "one side has {} and the other {}. Choose one run of each.",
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
