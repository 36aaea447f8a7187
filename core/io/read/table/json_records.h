#pragma once

#include "core/io/read/table/csv.h"

#include <nlohmann/json_fwd.hpp>

namespace rafter {

struct JsonRecords {
    Cells keys;
    std::vector<Cells> rows;
    std::vector<std::string> notes;
};

// An array of objects: the text itself, the one array in an object, one object, or one a line.
nlohmann::json parseJsonObjects(std::string_view text, const std::string& sourceName);

// The same as a table, or one that is stored by columns, as pandas writes it. A type or device
// beside the array applies to its records.
JsonRecords readJsonRecords(std::string_view text, const std::string& sourceName);

} // namespace rafter
