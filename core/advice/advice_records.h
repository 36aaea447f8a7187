#pragma once

#include "core/advice/advice.h"
#include "core/io/write/table.h"

// Advice as CSV or JSON records, in the units of the documented output fields.
namespace rafter {

// Each layer's row for its best recipe, the devices varying fastest, with the advice's own fields.
Table layerRecords(const Advice& advice, OutputFormat format);

// One record with the recommendation and the changes that it asks for. With a `stack`, the record
// also holds the text of that library's config.
Table planRecord(const Advice& advice, std::optional<Stack> stack, OutputFormat format);
Table totalRecords(const Advice& advice);
Table freeWinRecords(const Advice& advice);

// The imported rows, the largest loss first.
Table timeLostRecords(const std::vector<Row>& rows, OutputFormat format);

} // namespace rafter
