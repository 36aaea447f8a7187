#pragma once

#include "core/advice/advice_tables.h"
#include "core/analysis/compare.h"

namespace rafter {

// The comparison as a summary, warnings and a table of differences. Differences that exceed the
// noise come first.
AdviceSection comparisonSection(const Comparison& comparison);

} // namespace rafter
