#pragma once

#include "core/io/read/table/csv.h"

#include <nlohmann/json_fwd.hpp>

namespace rafter {

struct JsonRecords {
    Cells keys;
    std::vector<Cells> rows;
    std::vector<std::string> notes;
};

// Finds the records in JSON: an array of objects, the only array within an object, a single object,
// or one object on each line.
nlohmann::json parseJsonObjects(std::string_view text, const std::string& sourceName);

// Reads such records as a table. It also reads a table that is stored by columns, as pandas writes
// it. A type or device beside the array applies to its records.
JsonRecords readJsonRecords(std::string_view text, const std::string& sourceName);

} // namespace rafter
