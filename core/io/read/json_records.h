#pragma once

#include "core/io/read/csv.h"

#include <nlohmann/json_fwd.hpp>

namespace rafter {

struct JsonRecords {
    Cells keys;
    std::vector<Cells> rows;
};

// An array of objects: the text itself, the one array in an object, one object, or one a line.
nlohmann::json parseJsonObjects(std::string_view text, const std::string& sourceName);

// The same as a table. An array of numbers becomes extents, as in 3x3.
JsonRecords readJsonRecords(std::string_view text, const std::string& sourceName);

} // namespace rafter
