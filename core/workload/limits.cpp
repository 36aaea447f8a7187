#include "core/workload/limits.h"

#include "core/base/units.h"
#include "core/workload/words.h"

#include <fmt/format.h>

namespace rafter {

void requireRange(const char* key, std::int64_t value, std::int64_t least, std::int64_t most) {
    if (value < least)
        throw WordError(key, fmt::format("{} must be at least {}, not {}.", key, least, value));
    if (value > most)
        throw WordError(key, fmt::format("{}={} is too large: the limit is {}.", key, value,
                                         formatCount(static_cast<double>(most))));
}

void requireFits(const char* key, std::string_view tensor, double elements) {
    if (elements > static_cast<double>(maxElements))
        throw WordError(key, fmt::format("The shape is too large: {} would have {:.3g} elements, "
                                         "and the limit is 2^50.",
                                         tensor, elements));
}

} // namespace rafter
