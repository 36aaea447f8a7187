#include "core/io/read/input_limits.h"

#include "core/base/error.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace rafter::limit {

void require(std::size_t amount, std::size_t most, std::string_view what,
             std::string_view sourceName) {
    if (amount > most)
        throw InputError(fmt::format("{} has more than {} {}, which is the limit.", sourceName,
                                     formatCount(static_cast<double>(most)), what));
}

} // namespace rafter::limit
