#include "core/advice/advice.h"

#include <algorithm>

namespace rafter {

std::vector<TimeLost> rankByTimeLost(const std::vector<Row>& rows) {
    std::vector<TimeLost> ranking;
    double importedSeconds = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        const std::optional<double> seconds = row.measuredSeconds();
        if (!seconds || !row.run || row.run->kind != RunKind::Imported)
            continue;
        const auto count = static_cast<double>(row.workload.count);
        importedSeconds += *seconds * count;
        if (row.referenceSeconds)
            ranking.push_back({index, (*seconds - *row.referenceSeconds) * count, *seconds * count,
                               row.estimate && *seconds > row.estimate->highSeconds});
    }
    for (TimeLost& lost : ranking)
        lost.share /= importedSeconds;
    std::ranges::stable_sort(ranking, std::greater(), &TimeLost::seconds);
    return ranking;
}

} // namespace rafter
