#pragma once

#include "core/base/progress.h"
#include "core/io/write/table.h"
#include "core/network/shape_list.h"

namespace rafter {

struct SqnrReport {
    Table table; // name, recipe, sqnr_db and sqnr_basis
    Names notes;
};

// The SQNR of each GEMM and convolution in its recipe or, if it names none, in every quantized
// recipe.
SqnrReport sqnrOfLayers(const ShapeList& shapes, const Progress& progress);

} // namespace rafter
