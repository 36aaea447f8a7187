#include "core/advice/advice.h"

#include "core/network/traced_calls.h"

#include <algorithm>

namespace rafter {
namespace {

struct Expectation {
    double seconds = 0;
    std::optional<double> highSeconds;
    bool borrowed = false;
};

// As a plain kernel with the same work, two gradients would be expected several times too fast.
std::optional<Expectation> expectationOfGradients(const Row& row) {
    const std::vector<Workload> gradients = gradientsBehind(*row.result);
    if (gradients.empty() || !row.device)
        return std::nullopt;
    Expectation sum;
    for (const Workload& gradient : gradients) {
        const std::optional<Estimate> estimate =
            predictRow(gradient, row.device, *row.analysis).estimate;
        if (!estimate)
            return std::nullopt;
        sum = {sum.seconds + estimate->seconds, sum.highSeconds.value_or(0) + estimate->highSeconds,
               sum.borrowed || estimate->borrowed};
    }
    return sum;
}

std::optional<Expectation> expectationOf(const Row& row) {
    if (row.result->bothGradientsOf)
        return expectationOfGradients(row);
    if (!row.referenceSeconds)
        return std::nullopt;
    if (!row.estimate)
        return Expectation{*row.referenceSeconds};
    return Expectation{*row.referenceSeconds, row.estimate->highSeconds, row.estimate->borrowed};
}

} // namespace

std::vector<TimeLost> rankByTimeLost(const std::vector<Row>& rows) {
    std::vector<TimeLost> ranking;
    double importedSeconds = 0;
    for (const Row& row : rows) {
        if (row.isImported())
            importedSeconds +=
                row.measuredSeconds().value_or(0) * static_cast<double>(row.workload.count);
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        const std::optional<double> seconds = row.measuredSeconds();
        if (!seconds || !row.isImported())
            continue;
        const auto count = static_cast<double>(row.workload.count);
        if (const std::optional<Expectation> expected = expectationOf(row))
            ranking.push_back({index, (*seconds - expected->seconds) * count,
                               *seconds * count / importedSeconds,
                               expected->highSeconds && *seconds > *expected->highSeconds,
                               expected->seconds, expected->borrowed});
    }
    std::ranges::stable_sort(ranking, std::greater(), &TimeLost::seconds);
    return ranking;
}

} // namespace rafter
