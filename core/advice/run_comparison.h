#pragma once

#include "core/advice/advice_tables.h"
#include "core/analysis/compare.h"

namespace rafter {

// A summary and the warnings, over the differences: those beyond the noise first.
AdviceSection comparisonSection(const Comparison& comparison);

} // namespace rafter
