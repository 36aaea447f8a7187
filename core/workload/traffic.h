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

constexpr double floatBytes = 4;

// The stages that quantize these tensors, if the workload does.
void appendCasts(const Workload& workload, Pass pass, const std::vector<Matrix>& tensors,
                 const CostOptions& options, std::vector<Stage>& stages);

// What one pass multiplies, and what it writes. For a convolution these are the real tensors, never
// the unfolded matrix.
struct Operands {
    Matrix left;
    Matrix right;
    Matrix output;
};
Operands operandsOf(const Workload& workload, Pass pass);

} // namespace rafter
