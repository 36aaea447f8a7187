#pragma once

#include "core/advice/advice_tables.h"

namespace rafter {

// The answer with what qualifies it; for several devices, also each one's choice and every
// recipe's speed-up on each.
std::vector<AdviceSection> summarySections(const Advice& advice);

} // namespace rafter
