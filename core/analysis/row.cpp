#include "core/analysis/row.h"

namespace rafter {

std::optional<double> Row::measuredSeconds() const {
    if (status == Status::Ok && result && result->timing)
        return result->timing->medianSeconds;
    return std::nullopt;
}

std::optional<double> Row::bestSeconds() const {
    if (status != Status::Ok)
        return std::nullopt;
    if (const auto measured = measuredSeconds())
        return measured;
    if (estimate)
        return estimate->seconds;
    return bound ? std::optional(bound->seconds) : std::nullopt;
}

std::optional<double> Row::fractionOfRoof() const {
    const auto measured = measuredSeconds();
    return measured && bound ? std::optional(bound->seconds / *measured) : std::nullopt;
}

std::optional<Limit> Row::limit() const {
    if (!bound)
        return std::nullopt;
    return estimate && estimate->fixedSeconds > estimate->seconds / 2 ? Limit::Launch
                                                                      : bound->limit;
}

} // namespace rafter
