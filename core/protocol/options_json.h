#pragma once

#include "core/protocol/messages.h"

#include <nlohmann/json_fwd.hpp>

// Requests carry the options and replies echo them. Private to this folder.
namespace rafter {

nlohmann::json toJson(const MeasureOptions& options);
MeasureOptions optionsOfMessage(const nlohmann::json& message);

} // namespace rafter
