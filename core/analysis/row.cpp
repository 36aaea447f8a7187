#include "core/analysis/row.h"
#include "core/base/units.h"

namespace rafter {

bool Row::hasVerdict() const {
    return speedup && workload.isProduct() && baselineOf(workload, baseline()) != workload;
}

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

bool areComparable(const RunInfo& one, const RunInfo& other) {
    return one == other || (one.kind == RunKind::Measured && other.kind == RunKind::Measured &&
                            timedAlike(one, other));
}

std::string statusText(const Row& row) {
    return row.status == Status::Ok ? "" : nameOf(row.status) + ": " + row.message;
}

std::string verdictLabel(const Row& row) {
    if (!row.speedup)
        return {};
    return nameOf(row.speedup->verdict) + (row.speedup->borrowed ? " (borrowed)" : "");
}

std::string speedupText(const Speedup& speedup) {
    return formatRatio(speedup.value) + (speedup.measured ? "" : " est.");
}

std::string intervalText(const Estimate& estimate) {
    return formatSeconds(estimate.lowSeconds) + " to " + formatSeconds(estimate.highSeconds);
}

} // namespace rafter
