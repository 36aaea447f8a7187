#pragma once

#include "core/workload/stages.h"

// The sizes of a product's tensors. Private to this folder.
namespace rafter {

// `copies` matrices of [rows, columns], the columns being the dimension that the product reduces.
struct Matrix {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t copies = 1;

    double elements() const;
    double bytes(DataType type) const;
    double scaleBytes(const Scaling& scaling) const;
};

// What one pass multiplies, and what it writes. For a convolution these are the real tensors, never
// the unfolded matrix.
struct Operands {
    Matrix left;
    Matrix right;
    Matrix output;
};
Operands operandsOf(const Workload& workload, Pass pass);

} // namespace rafter
