#pragma once

#include "core/device/device.h"

#include <nlohmann/json_fwd.hpp>

// One form for the catalogue, users' files, the worker protocol and sessions.
namespace rafter {

nlohmann::json toJson(const Roof& roof);
nlohmann::json toJson(const Device& device);

// These throw InputError, naming the field.
Roof roofFromJson(const nlohmann::json& object);
Device deviceFromJson(const nlohmann::json& object);

// Keeps what the object does not name, except `name` and `driver_names`. Besides toJson's exact
// fields it takes those that people write: clock_mhz, memory_gib, cache_mib, peak_tflops and
// bandwidth_gb_per_s.
void updateFromJson(Device& device, const nlohmann::json& object);

} // namespace rafter
