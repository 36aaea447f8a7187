#pragma once

#include "core/base/json.h"

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rafter {

// Loose access to other programs' JSON, where a field of the wrong type counts as missing.

// The member, or null if it is missing or null, or if `object` is no object.
const nlohmann::json* memberOf(const nlohmann::json& object, std::string_view key);
std::string textOf(const nlohmann::json& object, std::string_view key); // "" unless a string

// Accepts 12, 12.0 and "12".
std::optional<std::int64_t> wholeNumberOf(const nlohmann::json& value);

} // namespace rafter
