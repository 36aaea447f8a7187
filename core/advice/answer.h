#pragma once

#include "core/advice/advice_tables.h"

namespace rafter {

// Summarizes the rows: one sentence, the number of disturbed times and, for several devices, a
// table that compares them.
AdviceSection answerOf(const std::vector<Row>& rows);

} // namespace rafter
