#pragma once

#include "core/advice/advice_tables.h"

namespace rafter {

// What a list of rows comes to: one sentence, how many times were disturbed, and for several
// devices a table that compares them.
AdviceSection answerOf(const std::vector<Row>& rows);

} // namespace rafter
