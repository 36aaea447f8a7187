#pragma once

#include "core/base/json.h"
#include "tests/read/reading.h"

#include <nlohmann/json.hpp>

#include <set>

namespace rafter::test {

inline double weightCountOf(const ShapeList& shapes) {
    double count = 0;
    for (const auto& layer : std::set(shapes.layers.begin(), shapes.layers.end()))
        count += layer->weightCount;
    return count;
}

inline testing::Matcher<Lines> hasLayer(const std::string& words) {
    return Contains(canonical({words}).front());
}

// Runs a command on a file of tests/data/import, and returns the records that it prints.
inline nlohmann::json recordsOf(const std::string& command, const std::string& file, Lines more) {
    more.insert(more.begin(), {command, "--from", fixture(file).path.string(), "--format=json"});
    const Finished finished = runRafter(more);
    EXPECT_EQ(finished.exitStatus, 0) << finished.err;
    return parseJson(finished.out);
}

} // namespace rafter::test
