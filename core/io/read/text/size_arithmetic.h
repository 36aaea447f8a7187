#pragma once

#include "core/workload/words.h"

// Arithmetic on sizes that come from a file, and so may be absurd.
namespace rafter {

// Throws InputError where the product would overflow.
std::int64_t checkedProduct(std::int64_t left, std::int64_t right);

// Pads so that the output has size / stride elements, rounded up. An odd zero goes at the end.
void padAsSame(ConvAxis& axis);
// Pads a transposed convolution so that its output has size × stride elements, as Keras does.
void padTransposedAsSame(ConvAxis& axis);

} // namespace rafter
