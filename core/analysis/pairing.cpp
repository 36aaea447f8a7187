#include "core/analysis/pairing.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <unordered_map>

namespace rafter {
namespace {

using Rows = std::vector<const Row*>;

std::pair<bool, std::string> makerOf(const Row& row) {
    return {row.isImported(), lowerCase(row.result->provider)};
}

// Rows without a time come last.
void sortByTime(Rows& rows) {
    std::ranges::stable_sort(rows, {}, [](const Row* row) {
        return std::tuple(row->measuredSeconds().value_or(INFINITY), makerOf(*row),
                          row->isDisturbed());
    });
}

// A session that was copied and then measured into still holds the original's results.
bool isCopyOf(const Row& later, const Row& earlier) {
    return !later.isImported() && *later.run == *earlier.run && *later.result == *earlier.result;
}

// One provider's times go together, and the rest pair off from the quickest on. What was only
// copied gives way to what is new, since a time always agrees with itself.
void pairOff(Rows before, Rows after, const std::function<void(const Row*, const Row*)>& join) {
    if (before.empty())
        return;
    sortByTime(before);
    sortByTime(after);
    std::map<std::pair<bool, std::string>, std::deque<std::size_t>> byMaker;
    for (std::size_t index = 0; index < before.size(); ++index)
        byMaker[makerOf(*before[index])].push_back(index);
    std::map<std::pair<bool, std::string>, const Row*> quickestOfMaker;
    for (const Row* row : before)
        quickestOfMaker.emplace(makerOf(*row), row);
    std::vector<bool> isTaken(before.size());
    std::vector<std::pair<std::size_t, const Row*>> copies;
    Rows strangers;
    for (const Row* row : after) {
        std::deque<std::size_t>& own = byMaker[makerOf(*row)];
        if (own.empty()) {
            // A kernel that is wrong once is broken, however often it was right.
            if (const auto known = quickestOfMaker.find(makerOf(*row));
                known != quickestOfMaker.end() && isBroken(row->status))
                join(known->second, row);
            else
                strangers.push_back(row);
            continue;
        }
        if (isCopyOf(*row, *before[own.front()])) {
            copies.emplace_back(own.front(), row);
        } else {
            isTaken[own.front()] = true;
            join(before[own.front()], row);
        }
        own.pop_front();
    }
    std::size_t next = 0;
    for (const Row* row : strangers) {
        while (next < before.size() && isTaken[next])
            ++next;
        if (next < before.size()) {
            isTaken[next] = true;
            join(before[next], row);
        } else if (isBroken(row->status) && row->result->provider.empty()) {
            join(before.front(), row); // it may be anyone's, so it must not pass unseen
        }
    }
    for (const auto& [index, row] : copies)
        join(isTaken[index] ? nullptr : before[index], row);
}

} // namespace

std::vector<Partner> partnersOf(const std::vector<Row>& before, const std::vector<Row>& after,
                                const std::function<std::string(const Row&)>& caseOf) {
    std::unordered_map<std::string, std::pair<Rows, Rows>> cases;
    for (const Row& row : before) {
        if (row.result)
            cases[caseOf(row)].first.push_back(&row);
    }
    for (const Row& row : after) {
        if (row.result)
            cases[caseOf(row)].second.push_back(&row);
    }
    std::vector<Partner> partners(after.size());
    for (auto& [key, sides] : cases)
        pairOff(std::move(sides.first), std::move(sides.second),
                [&](const Row* earlier, const Row* later) {
                    partners[later - after.data()] = {earlier, !earlier};
                });
    return partners;
}

} // namespace rafter
