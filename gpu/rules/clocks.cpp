#include "gpu/rules/clocks.h"

#include "core/base/text.h"

#include <array>

namespace rafter::gpu {

std::string throttleReason(std::uint64_t nvmlReasons) {
    static constexpr std::array<std::pair<std::uint64_t, const char*>, 5> causes{{
        {0x02, "a clock setting"},
        {0x04, "the power limit"},
        {0x08, "a hardware slowdown"},
        {0x60, "temperature"},
        {0x80, "the power supply"},
    }};
    std::vector<std::string> active;
    for (const auto& [mask, cause] : causes) {
        if ((nvmlReasons & mask) != 0)
            active.emplace_back(cause);
    }
    return joinText(active, " and ");
}

} // namespace rafter::gpu
