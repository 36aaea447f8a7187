#include "core/io/read/text/size_arithmetic.h"

#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {

std::int64_t checkedProduct(std::int64_t left, std::int64_t right) {
    std::int64_t product = 0;
    constexpr std::int64_t most = std::int64_t{1} << 56; // so that a few may still be added
    if (__builtin_mul_overflow(left, right, &product) || product > most || product < -most)
        throw InputError(fmt::format("The size {} × {} is too large.", left, right));
    return product;
}

void padAsSame(ConvAxis& axis) {
    for (const std::int64_t value : {axis.size, axis.kernel, axis.stride, axis.dilation}) {
        if (value < 1 || value > std::int64_t{1} << 30)
            return; // validation will name it
    }
    const std::int64_t reach =
        (ceilDiv(axis.size, axis.stride) - 1) * axis.stride + axis.dilation * (axis.kernel - 1) + 1;
    const std::int64_t total = std::max<std::int64_t>(reach - axis.size, 0);
    axis.padBefore = total / 2;
    axis.padAfter = total - axis.padBefore;
}

void padTransposedAsSame(ConvAxis& axis) {
    const std::int64_t reach =
        checkedProduct(axis.dilation, checkedProduct(axis.kernel, 1) - 1) + 1;
    const std::int64_t excess = reach - checkedProduct(axis.stride, 1);
    axis.padBefore = std::max<std::int64_t>(excess, 0) / 2;
    axis.padAfter = std::max<std::int64_t>(excess, 0) - axis.padBefore;
    axis.outputPad = std::max<std::int64_t>(-excess, 0);
}

} // namespace rafter
