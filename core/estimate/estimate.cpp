#include "core/estimate/estimate.h"

namespace rafter {

std::string Basis::caveats() const {
    return std::string(beyondMeasuredSizes ? "beyond the measured sizes" : "") +
           (beyondMeasuredSizes && assumesUnalignedPenalty ? "; " : "") +
           (assumesUnalignedPenalty ? "the penalty for unaligned rows is assumed" : "");
}

std::string Basis::text() const {
    return beyondMeasuredSizes || assumesUnalignedPenalty ? fit + "; " + caveats() : fit;
}

} // namespace rafter
