#pragma once

#include "core/base/units.h"

#include <algorithm>

namespace rafter::cpu {

struct IndexRange {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return end - begin; }
};

// Part number `share` of [0, count), cut at multiples of `grain`.
inline IndexRange evenShare(std::int64_t count, int share, int shares, std::int64_t grain = 1) {
    const std::int64_t grains = ceilDiv(count, grain);
    const auto edge = [&](int index) { return std::min(count, grains * index / shares * grain); };
    return {edge(share), edge(share + 1)};
}

} // namespace rafter::cpu
