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
    std::vector<ProductCall> products; // none is nested in another, so no time counts twice
    std::vector<std::optional<std::uint32_t>> productOfEvent; // for each GPU event
};

// The index of the product that was running on the host at that instant.
std::optional<std::uint32_t> productAt(const std::vector<ProductCall>& products,
                                       const HostInstant& instant);

// Also sorts the events: GPU events by their start, and operators and launches by their id.
LinkedTrace linkTrace(TraceEvents& events);

} // namespace rafter
