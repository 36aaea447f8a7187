#pragma once

#include "core/io/read/table/record_cells.h"
#include "core/io/read/table/spellings.h"

namespace rafter {

// Adds a convolution's sizes to the row. Throws InputError if the columns are ambiguous.
void addConvShape(RecordCells& cells, const OperationSpelling& spelling);

} // namespace rafter
