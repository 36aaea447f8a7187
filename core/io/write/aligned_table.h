#pragma once

#include "core/io/write/table.h"

#include <limits>

namespace rafter {

constexpr std::size_t anyWidth = std::numeric_limits<std::size_t>::max();

// For people, in lines of at most `width` characters. Columns with nothing in them are left out.
void writeAligned(std::ostream& stream, const Table& table, std::size_t width);

} // namespace rafter
