#pragma once

#include "core/advice/advice_tables.h"
#include "core/analysis/compare.h"
#include "core/protocol/session_data.h"

namespace rafter::gui {

// One run of a session, or with run 0 the latest measurement of each of its workloads.
struct RunChoice {
    std::shared_ptr<const SessionData> session;
    std::int64_t runId = 0;
};

Comparison compareChoices(const RunChoice& before, const RunChoice& after);

// A summary and the warnings, over the differences: those beyond the noise first.
AdviceSection comparisonSection(const Comparison& comparison);

} // namespace rafter::gui
