#include "core/advice/answer.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace rafter {
namespace {

using RowList = std::vector<const Row*>;

std::string spanText(const std::vector<double>& values, std::string (*format)(double)) {
    const auto [least, most] = std::ranges::minmax(values);
    return format(least) == format(most) ? format(least) : format(least) + " to " + format(most);
}

// The verdicts of one recipe.
struct Tally {
    std::string recipe;
    const Row* first = nullptr;
    std::vector<double> speedups;
    std::vector<double> gains; // the clear ones
    std::size_t tooClose = 0;
    std::set<std::string> baselines;

    auto merit() const {
        return std::tuple(gains.size(), gains.empty() ? tooClose : 0,
                          std::ranges::max(gains.empty() ? speedups : gains));
    }
};

// Where any verdict was measured, the estimated ones have no say. The best recipe comes first.
std::vector<Tally> talliesOf(const RowList& rows) {
    const bool measured = std::ranges::any_of(
        rows, [](const Row* row) { return row->hasVerdict() && row->speedup->measured; });
    std::map<std::string, Tally> byRecipe;
    for (const Row* row : rows) {
        if (row->status != Status::Ok || !row->hasVerdict() || row->speedup->measured != measured)
            continue;
        const std::string recipe =
            row->workload.op() == Operation::Attention
                ? cacheWordOf(row->workload)
                : row->workload.recipe->label() + (row->workload.isLowered() ? " as a GEMM" : "");
        Tally& tally = byRecipe.try_emplace(recipe, Tally{recipe, row}).first->second;
        tally.speedups.push_back(row->speedup->value);
        tally.baselines.insert(baselineName(*row));
        if (row->speedup->verdict == Verdict::Faster)
            tally.gains.push_back(row->speedup->value);
        tally.tooClose += row->speedup->verdict == Verdict::TooClose ? 1 : 0;
    }
    std::vector<Tally> tallies;
    tallies.reserve(byRecipe.size());
    for (auto& [recipe, tally] : byRecipe)
        tallies.push_back(std::move(tally));
    std::ranges::stable_sort(tallies, std::greater(), &Tally::merit);
    return tallies;
}

std::string payoffText(const std::vector<Tally>& tallies) {
    const Tally& best = tallies.front();
    const std::size_t cases = best.speedups.size();
    if (best.gains.empty() && best.tooClose > 0)
        return best.recipe + " is too close to call";
    if (best.gains.empty())
        return tallies.size() > 1 ? "No recipe pays" : best.recipe + " does not pay";
    if (cases == 1)
        return best.recipe + (tallies.size() > 1 ? " pays best" : " pays");
    return fmt::format("{} pays in {} of {}", best.recipe,
                       formatCount(static_cast<double>(best.gains.size())), countOf(cases, "case"));
}

std::string onDevice(const Row& row) {
    return row.device ? " on " + elided(row.device->id, 40) : "";
}

std::string timesAnswer(const RowList& rows) {
    const bool measured = std::ranges::any_of(
        rows, [](const Row* row) { return row->measuredSeconds().has_value(); });
    std::vector<double> seconds;
    const Row* timed = nullptr;
    for (const Row* row : rows) {
        if (measured ? !row->cleanSeconds() : row->status != Status::Ok || !row->estimate)
            continue;
        seconds.push_back(measured ? *row->cleanSeconds() : row->estimate->seconds);
        timed = row;
    }
    if (!timed && measured)
        return "There is no answer: other programs disturbed every time.";
    if (!timed) {
        const std::string& why = rows.front()->message;
        return why.empty() ? "There is neither a time nor an estimate."
                           : fmt::format("There is no time: {}{}", elided(why, 300),
                                         why.ends_with('.') ? "" : ".");
    }
    const std::string times =
        (measured ? "" : "an estimated ") + spanText(seconds, formatSeconds) + onDevice(*timed);
    if (rows.size() > 1)
        return fmt::format("{} {} {}.", countOf(seconds.size(), "case"),
                           seconds.size() == 1 ? "takes" : "take", times);
    if (const std::optional<double> fraction = timed->fractionOfRoof())
        return fmt::format("It takes {}, which is {:.0f}% of its roof.", times, 100 * *fraction);
    return fmt::format("It takes {}{}.", times,
                       timed->bound ? ", limited by " + limitText(*timed) : "");
}

std::string answerOnOneDevice(const RowList& rows) {
    const std::vector<Tally> tallies = talliesOf(rows);
    if (tallies.empty())
        return timesAnswer(rows);
    const Tally& best = tallies.front();
    const bool namesRecipe = tallies.size() == 1 || !best.gains.empty() || best.tooClose > 0;
    return fmt::format("{}{}: {}{} {} as fast as {}.", payoffText(tallies), onDevice(*best.first),
                       namesRecipe ? "" : best.recipe + " is ",
                       best.first->speedup->measured ? "a measured" : "an estimated",
                       spanText(best.gains.empty() ? best.speedups : best.gains, formatRatio),
                       fmt::join(best.baselines, " or "));
}

struct TimeRange {
    double seconds = 0;
    double low = 0;
    double high = 0;
};

// A row that has a time is never stood in for by its estimate.
std::optional<TimeRange> timeOf(const Row& row, bool measured) {
    if (measured && row.cleanSeconds()) {
        const double reach = 1 + noiseBetween(*row.result->timing, *row.result->timing) / 2;
        return TimeRange{*row.cleanSeconds(), *row.cleanSeconds() / reach,
                         *row.cleanSeconds() * reach};
    }
    if (measured || row.result || row.status != Status::Ok || !row.estimate)
        return std::nullopt;
    const double least = row.bound ? row.bound->seconds : 0;
    return TimeRange{std::max(least, row.estimate->seconds),
                     std::max(least, row.estimate->lowSeconds),
                     std::max(least, row.estimate->highSeconds)};
}

struct DeviceRows {
    std::string id;
    RowList rows;
    TimeRange total;
};

// Adds up the shapes that every device with times has one for, each in its quickest recipe there.
// Returns how many they are: none unless two devices have times.
std::size_t addUpCommonShapes(std::vector<DeviceRows>& devices, bool measured) {
    std::unordered_map<std::string, std::vector<TimeRange>> shapes;
    std::set<std::size_t> timedDevices;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        for (const Row* row : devices[index].rows) {
            const std::optional<TimeRange> time = timeOf(*row, measured);
            if (!time)
                continue;
            const Workload shape = byAnyProvider(row->workload);
            std::vector<TimeRange>& times = shapes[toWords(
                shape.hasBaseline() ? baselineOf(shape, recipeNamed("bf16")) : shape)];
            times.resize(devices.size());
            timedDevices.insert(index);
            const auto calls = static_cast<double>(shape.count);
            if (times[index].seconds == 0 || calls * time->seconds < times[index].seconds)
                times[index] = {calls * time->seconds, calls * time->low, calls * time->high};
        }
    }
    std::erase_if(shapes, [&](const auto& shape) {
        const auto lacksIt = [&](std::size_t index) { return shape.second[index].seconds == 0; };
        return timedDevices.size() < 2 || std::ranges::any_of(timedDevices, lacksIt);
    });
    for (const auto& [shape, times] : shapes) {
        for (std::size_t index = 0; index < devices.size(); ++index) {
            TimeRange& total = devices[index].total;
            total = {total.seconds + times[index].seconds, total.low + times[index].low,
                     total.high + times[index].high};
        }
    }
    return shapes.size();
}

AdviceSection compareDevices(std::vector<DeviceRows> devices) {
    std::size_t shapeCount = addUpCommonShapes(devices, true);
    const bool measured = shapeCount > 0;
    if (!measured)
        shapeCount = addUpCommonShapes(devices, false);
    std::ranges::stable_sort(devices, {}, [](const DeviceRows& device) {
        return device.total.seconds > 0 ? device.total.seconds : HUGE_VAL;
    });
    const DeviceRows& first = devices[0];
    const DeviceRows& second = devices[1];
    const bool hasThird = devices.size() > 2 && devices[2].total.seconds > 0;
    AdviceSection section{
        .columns = {
            nameColumn("device"),
            numberColumn(shapeCount > 1 ? fmt::format("{} shapes at best", shapeCount) : "at best"),
            {"quantizing"}}};
    for (const DeviceRows& device : devices) {
        const std::vector<Tally> tallies = talliesOf(device.rows);
        section.records.push_back({device.id,
                                   device.total.seconds > 0 ? formatSeconds(device.total.seconds) +
                                                                  (measured ? "" : " est.")
                                                            : "",
                                   !tallies.empty() ? payoffText(tallies)
                                   : std::ranges::count(device.rows, Status::Unsupported,
                                                        &Row::status) == std::ssize(device.rows)
                                       ? nameOf(Status::Unsupported)
                                       : ""});
    }
    if (shapeCount == 0)
        section.answer =
            answerOnOneDevice(std::ranges::max(devices, {}, [](const DeviceRows& device) {
                                  return std::ranges::count_if(device.rows, [](const Row* row) {
                                      return row->bestSeconds().has_value();
                                  });
                              }).rows);
    else if (first.total.high >= second.total.low)
        section.answer = fmt::format("{} and {} are {}too close to tell apart.", first.id,
                                     second.id, hasThird ? "the quickest, and " : "");
    else
        section.answer = fmt::format("{} is the quickest: {} {} as fast as {}{}.", first.id,
                                     measured ? "a measured" : "an estimated",
                                     formatRatio(second.total.seconds / first.total.seconds),
                                     second.id, hasThird ? ", which comes next" : "");
    return section;
}

} // namespace

AdviceSection answerOf(const std::vector<Row>& rows) {
    if (rows.empty())
        return {};
    std::vector<DeviceRows> devices;
    for (const Row& row : rows) {
        const std::string id = row.device ? elided(row.device->id, 40) : "no known device";
        const auto known = std::ranges::find(devices, id, &DeviceRows::id);
        (known == devices.end() ? devices.emplace_back(id) : *known).rows.push_back(&row);
    }
    AdviceSection section = devices.size() > 1
                                ? compareDevices(std::move(devices))
                                : AdviceSection{.answer = answerOnOneDevice(devices.front().rows)};
    if (const auto broken = std::ranges::count_if(rows, isBroken, &Row::status);
        broken > 0 && rows.size() > 1)
        section.lines.push_back(
            fmt::format("{} failed or gave a wrong result.", countOf(broken, "case")));
    if (const auto disturbed = std::ranges::count_if(rows, &Row::isDisturbed); disturbed > 0)
        section.lines.push_back(fmt::format("Other programs disturbed {}, which no verdict uses. "
                                            "Measure again when the machine is idle.",
                                            countOf(disturbed, "time")));
    return section;
}

} // namespace rafter
