#pragma once

#include "core/base/files.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace rafter::test {

inline nlohmann::json referenceJson(const std::string& name) {
    return nlohmann::json::parse(readFile(dataPath("reference/" + name)));
}

// Values that are not finite are written as strings.
inline float floatOf(const nlohmann::json& value) {
    if (!value.is_string())
        return value.get<float>();
    return value == "nan" ? NAN : value == "inf" ? INFINITY : -INFINITY;
}

inline std::vector<float> floatsOf(const nlohmann::json& values) {
    std::vector<float> floats;
    floats.reserve(values.size());
    for (const nlohmann::json& value : values)
        floats.push_back(floatOf(value));
    return floats;
}

} // namespace rafter::test
