#pragma once

#include "core/analysis/row.h"

#include <functional>

namespace rafter {

struct Partner {
    const Row* earlier = nullptr;
    bool isSuperseded =
        false; // the later row only copies an earlier one, and a newer has its place
};

// For each later row, the earlier result of the same case that it is to be held against. The order
// of the rows has no bearing on it.
std::vector<Partner> partnersOf(const std::vector<Row>& before, const std::vector<Row>& after,
                                const std::function<std::string(const Row&)>& caseOf);

} // namespace rafter
