#pragma once

#include "core/advice/advice_tables.h"

namespace rafter {

struct AdviceRequest {
    std::string model; // a recorded one's name; empty for every workload of the session
    bool everyRecipe = false;
    std::optional<double> minSqnrDb;
};

// All that the Advice view and the report say, on the devices of `rows`. A session without entries
// is advised on the rows' own workloads.
std::vector<AdviceSection> adviceOnSession(const SessionData& session, const std::vector<Row>& rows,
                                           const AnalysisOptions& analysis,
                                           const AdviceRequest& request,
                                           const Progress& progress = {});

} // namespace rafter
