#pragma once

#include "core/worker/operands.h"

namespace rafter {

// One output, as a sum over a stretch of the columns of two rows.
struct Dot {
    std::int64_t leftRow = 0;
    std::int64_t rightRow = 0;
    std::int64_t firstTerm = 0;
    std::int64_t terms = 0;
};

// Any pass of a GEMM or convolution, with its operands arranged so that every output is a Dot.
struct DotProducts {
    Values left;
    Values right;
    std::function<Dot(Place output)> dotAt;
};

// The operands have the shapes given in operands.h. Nothing is copied.
DotProducts asDotProducts(const Workload& workload, Pass pass, const Values& left,
                          const Values& right);

} // namespace rafter
