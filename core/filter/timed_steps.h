#pragma once

#include "core/analysis/row.h"
#include "core/protocol/session_data.h"

namespace rafter {

enum class TimeSource { Measured, Imported, Estimate, Bound };
template <>
inline const Names enumNames<TimeSource> = {"measured", "imported", "estimate", "bound"};

// Rows whose times add up to one run of something: a traced step, or a model's layers on one device
// in one recipe.
struct TimedStep {
    std::vector<std::size_t> rows;
    std::string model;       // its name, if the session records one
    std::int64_t tokens = 0; // 0 if it has none
    std::string setting;     // as in ModelLayer
    bool isProfile = false;  // the rows are all of one imported run, whatever their recipes
    // A sum must not mix measurements, estimates and bounds, so this is the best source that all
    // rows with a time have.
    TimeSource source = TimeSource::Estimate;
    double seconds = 0;

    double secondsOf(const Row& row) const; // of all its calls; 0 if it has no time
};

// Groups the rows into steps. Rows that belong to no model or profile form a step only if each has
// a distinct name, so a sweep is not a step.
std::vector<TimedStep> timedStepsOf(const std::vector<Row>& rows, const SessionData* session);

} // namespace rafter
