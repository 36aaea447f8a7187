#pragma once

#include "core/worker/operands.h"

namespace rafter {

// One output of a product in float64, with what its rounding error depends on.
struct ReferenceSum {
    double sum = 0;
    double sumOfSquares = 0;
    std::int64_t terms = 0;

    void add(double term) {
        sum += term;
        sumOfSquares += term * term;
        ++terms;
    }
};

using ReferenceProduct = std::function<ReferenceSum(std::int64_t row, std::int64_t column)>;

// Of operands in the shapes of operands.h.
ReferenceProduct referenceProduct(const Workload& workload, Pass pass, const Values& left,
                                  const Values& right);

} // namespace rafter
