#pragma once

#include "core/protocol/result.h"

#include <nlohmann/json_fwd.hpp>

namespace rafter {

// A worker sets this figure when the times of single stages were disturbed. They would give false
// shares, so the reader leaves them out.
constexpr const char* disturbedStagesFigure = "disturbed_stages";

// With the command line's field names (`workload`, `time_us`, `stages`…), so that one reader serves
// a worker's lines and saved output alike.
nlohmann::json toJson(const Result& result);
Result resultFromJson(const nlohmann::json& object); // throws InputError

// The canonical words of a resolved workload, read back as that same resolved workload.
Workload parseResolved(std::string_view words);

} // namespace rafter
