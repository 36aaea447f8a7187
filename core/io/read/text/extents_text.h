#pragma once

#include "core/io/read/text/number_text.h"

#include <string>

namespace rafter {

// "(3, 3)", "[3 3]" and "3×3" become 3x3. Throws InputError, naming `field`, where the cell could
// be several extents as well as one number or a list.
std::string extentsOfCell(std::string_view cell, std::string_view field,
                          const NumberStyle& numbers);

} // namespace rafter
