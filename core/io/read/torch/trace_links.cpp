#include "core/io/read/torch/trace_links.h"

#include "core/io/read/torch/trace_collectives.h"
#include "core/io/read/torch/trace_operators.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace rafter {
namespace {

bool holds(const ProductEvent& product, std::uint32_t thread, double time) {
    return product.thread == thread && time >= product.start &&
           time <= product.start + product.duration;
}

// By its middle, since old traces round both ends to microseconds.
bool holds(const ProductEvent& outer, const ProductEvent& inner) {
    return inner.start < outer.start + outer.duration &&
           holds(outer, inner.thread, inner.start + inner.duration / 2);
}

std::vector<ProductCall> distinctProducts(TraceEvents& events) {
    std::ranges::stable_sort(events.products, {}, [](const ProductEvent& event) {
        return std::tuple(event.thread, event.start, -event.duration);
    });
    std::vector<ProductCall> products;
    std::optional<ProductEvent> superseded;
    for (const ProductEvent& event : events.products) {
        if (!products.empty() && holds(products.back().event, event)) {
            if (!supersedes(events.calls[event.call], events.calls[products.back().event.call]))
                continue;
            superseded = products.back().event;
            products.pop_back();
        }
        products.push_back({event});
        if (superseded && holds(*superseded, event))
            products.back().outerCall = superseded->call;
    }
    return products;
}

const HostInstant* findInstant(const std::vector<HostInstant>& sorted, std::int64_t id) {
    const auto found = std::ranges::lower_bound(sorted, id, {}, &HostInstant::id);
    return id != 0 && found != sorted.end() && found->id == id ? &*found : nullptr;
}

// The launch comes first, since some releases write the correlation as the external id too.
const HostInstant* originOf(const GpuEvent& event, const TraceEvents& events,
                            const std::set<std::uint32_t>& operatorThreads) {
    const HostInstant* launch = findInstant(events.launches, event.launchId());
    // Where launches have no correlation, the external id is theirs and not an operator's.
    if (event.correlation == 0 && !events.launches.empty() && events.launches.front().id < 0)
        return launch;
    if (launch &&
        (operatorThreads.contains(launch->thread) || event.externalId == event.correlation))
        return launch;
    return findInstant(events.operators, event.externalId);
}

} // namespace

std::optional<std::uint32_t> productAt(const std::vector<ProductCall>& products,
                                       const HostInstant& instant) {
    const auto after = std::ranges::upper_bound(
        products, std::pair(instant.thread, instant.time), {}, [](const ProductCall& product) {
            return std::pair(product.event.thread, product.event.start);
        });
    if (after == products.begin() || !holds(std::prev(after)->event, instant.thread, instant.time))
        return std::nullopt;
    return static_cast<std::uint32_t>(after - products.begin() - 1);
}

LinkedTrace linkTrace(TraceEvents& events) {
    LinkedTrace linked{distinctProducts(events)};
    std::set<std::uint32_t> operatorThreads;
    for (const HostInstant& instant : events.operators)
        operatorThreads.insert(instant.thread);
    std::ranges::sort(events.operators, {}, &HostInstant::id);
    std::ranges::sort(events.launches, {}, &HostInstant::id);
    std::ranges::sort(events.gpuEvents, {}, &GpuEvent::start);
    for (const GpuEvent& event : events.gpuEvents) {
        const HostInstant* origin = originOf(event, events, operatorThreads);
        std::optional<std::uint32_t> product =
            origin ? productAt(linked.products, *origin) : std::nullopt;
        // A collective's span on the host may last until it completes, past other launches.
        if (product &&
            events.calls[linked.products[*product].event.call].kind == CallKind::Collective &&
            !isCommunicationKernel(events.kernelNames[event.name]))
            product.reset();
        linked.productOfEvent.push_back(product);
    }
    return linked;
}

} // namespace rafter
