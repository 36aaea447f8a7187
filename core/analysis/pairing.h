#pragma once

#include "core/analysis/row.h"

#include <functional>

namespace rafter {

struct Partner {
    const Row* earlier = nullptr;
    bool isSuperseded =
        // The later row is only a copy of an earlier one, and a newer result has replaced it.
        false;
};

// For each row of `after`, the row of `before` with the same case to compare it with. The order of
// the rows does not matter.
std::vector<Partner> partnersOf(const std::vector<Row>& before, const std::vector<Row>& after,
                                const std::function<std::string(const Row&)>& caseOf);

} // namespace rafter
