#pragma once

#include "core/device/device.h"

#include <nlohmann/json_fwd.hpp>

// The catalogue, users' files, the worker protocol and sessions all use this one JSON form.
namespace rafter {

nlohmann::json toJson(const Roof& roof);
nlohmann::json toJson(const Device& device);

// These throw InputError, naming the field.
Roof roofFromJson(const nlohmann::json& object);
Device deviceFromJson(const nlohmann::json& object);

// Overwrites the fields that the object names and keeps the rest, except `name` and `driver_names`.
// Besides toJson's fields it accepts those that people write: clock_mhz, memory_gib, cache_mib,
// peak_tflops and bandwidth_gb_per_s.
void updateFromJson(Device& device, const nlohmann::json& object);

} // namespace rafter
