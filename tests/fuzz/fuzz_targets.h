#pragma once

#include <string>
#include <vector>

namespace rafter::test {

struct FuzzTarget {
    std::string name;
    std::string seedFolder; // within tests/data; past findings are kept there too
    void (*parse)(const std::string& input);

    // False if the input was refused with an InputError. Anything else that it throws is a bug.
    bool accepts(const std::string& input) const;
};

const std::vector<FuzzTarget>& fuzzTargets();

} // namespace rafter::test
