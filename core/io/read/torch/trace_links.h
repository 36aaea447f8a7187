#pragma once

#include "core/io/read/torch/trace_events.h"

#include <optional>

// Which product launched each GPU event.
namespace rafter {

struct ProductCall {
    ProductEvent event;
    std::optional<std::uint32_t> outerCall; // of the operator that it superseded
};

struct LinkedTrace {
    std::vector<ProductCall> products; // none within another, so nothing counts twice
    std::vector<std::optional<std::uint32_t>> productOfEvent; // for each GPU event
};

// Sorts the events.
LinkedTrace linkTrace(TraceEvents& events);

} // namespace rafter
