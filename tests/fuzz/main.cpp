#include "tests/fuzz/fuzz_targets.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {

const rafter::test::FuzzTarget* chosenTarget = nullptr;

} // namespace

// Without a known RAFTER_FUZZ_TARGET, lists the targets and their seeds.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const char* name = std::getenv("RAFTER_FUZZ_TARGET");
    const auto& targets = rafter::test::fuzzTargets();
    const auto found =
        std::ranges::find(targets, name ? name : "", &rafter::test::FuzzTarget::name);
    if (found == targets.end()) {
        for (const auto& target : targets)
            std::cout << target.name << ' ' << target.seedFolder << '\n';
        std::exit(0);
    }
    chosenTarget = &*found;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosenTarget->accepts(std::string(data, data + size));
    return 0;
}
