#include "core/io/write/stages_json.h"

#include "core/base/units.h"

#include <algorithm>

namespace rafter {
namespace {

Cell microseconds(const std::optional<double>& seconds) {
    return optionalCell(seconds, microsecondsPerSecond);
}

template <typename Holder, typename Member>
Cell stageMicroseconds(const Holder& holder, Member seconds, std::size_t index) {
    return holder && index < ((*holder).*seconds).size() ? microseconds(((*holder).*seconds)[index])
                                                         : Cell();
}

} // namespace

NestedJson stagesJson(const Row& row) {
    static const std::vector<StageTime> none;
    const std::vector<StageTime>& timed = row.measuredSeconds() ? row.result->stages : none;
    std::vector<Cell> stages;
    const auto add = [&](const std::string& name, std::optional<std::size_t> index,
                         const StageTime* time) {
        const std::optional<double> only =
            row.stages.size() == 1 && timed.empty() ? row.measuredSeconds() : std::nullopt;
        stages.emplace_back(jsonObject({
            {"name", name},
            {"flops",
             index && !row.workload.hasUnknownFlops() ? Cell(row.stages[*index].flops) : Cell()},
            {"bytes", index ? Cell(row.stages[*index].bytes) : Cell()},
            {"bound_us",
             index ? stageMicroseconds(row.bound, &Bound::stageSeconds, *index) : Cell()},
            {"estimate_us",
             index ? stageMicroseconds(row.estimate, &Estimate::stageSeconds, *index) : Cell()},
            {"time_us", microseconds(time ? time->seconds : only)},
            {"kernel", time ? textCell(time->kernel) : Cell()},
        }));
    };
    auto next = timed.begin();
    const auto addForcedUpTo = [&](auto end) {
        for (; next < end; ++next) {
            if (std::ranges::find(row.stages, next->name, &Stage::name) == row.stages.end())
                add(next->name, std::nullopt, &*next);
        }
    };
    for (std::size_t index = 0; index < row.stages.size(); ++index) {
        const auto time = std::ranges::find(timed, row.stages[index].name, &StageTime::name);
        if (time != timed.end())
            addForcedUpTo(time);
        add(row.stages[index].name, index, time == timed.end() ? nullptr : &*time);
    }
    addForcedUpTo(timed.end());
    return jsonArray(stages);
}

} // namespace rafter
