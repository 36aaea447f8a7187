#include "core/io/read/torch/captured_graphs.h"

#include "core/base/text_search.h"
#include "core/io/read/torch/trace_operators.h"

#include <algorithm>
#include <limits>
#include <span>

namespace rafter {
namespace {

using KernelsByCall = std::map<std::uint32_t, std::vector<GraphNode>>;

// CUDA does not name a kernel at its capture. But a warm-up runs the same calls just before, and
// shows each one's kernels and grids. The last such run counts, since the first may tune.
KernelsByCall warmUpKernels(const TraceEvents& events, const LinkedTrace& linked) {
    std::map<std::uint32_t, std::vector<GraphNode>> byProduct;
    for (std::size_t index = 0; index < events.gpuEvents.size(); ++index) {
        const GpuEvent& event = events.gpuEvents[index];
        const std::string& name = events.kernelNames[event.name];
        const std::optional<std::uint32_t> product = linked.productOfEvent[index];
        if (product && event.isKernel && !isCopyKernel(name))
            byProduct[*product].push_back({name, event.grid});
    }
    KernelsByCall byCall;
    for (auto& [product, kernels] : byProduct)
        byCall[linked.products[product].event.call] = std::move(kernels);
    return byCall;
}

std::int64_t rowsOfFirstGemm(const std::vector<OperatorCall>& calls) {
    for (const OperatorCall& call : calls) {
        try {
            const Workload workload = workloadOfCall(call, nullptr, {{}, {}}).workload;
            if (workload.op() == Operation::Gemm && workload.gemm().batch == 1 &&
                !workload.hasExperts())
                return workload.gemm().m;
        } catch (const InputError&) {
            continue; // a note names it once it has a time
        }
    }
    return 0;
}

CapturedGraph graphOf(std::span<const HostInstant> launches, const TraceEvents& events,
                      const LinkedTrace& linked, const KernelsByCall& warmUps) {
    CapturedGraph graph;
    std::map<std::uint32_t, std::vector<std::size_t>> nodesByProduct;
    for (const HostInstant& launch : launches) {
        if (const std::optional<std::uint32_t> product = productAt(linked.products, launch))
            nodesByProduct[*product].push_back(graph.nodes.size());
        graph.nodes.push_back({launch.kernel < 0 ? "" : events.kernelNames[launch.kernel]});
    }
    for (const auto& [product, nodes] : nodesByProduct) {
        const std::uint32_t call = linked.products[product].event.call;
        const auto warmUp = warmUps.find(call);
        const bool hasWarmUp = warmUp != warmUps.end() && warmUp->second.size() == nodes.size();
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            GraphNode& node = graph.nodes[nodes[index]];
            if (hasWarmUp && isOneOf(node.kernel, {"", warmUp->second[index].kernel}))
                node = warmUp->second[index];
            node.call = static_cast<std::int32_t>(graph.calls.size());
        }
        graph.calls.push_back(events.calls[call]);
    }
    graph.rows = rowsOfFirstGemm(graph.calls);
    return graph;
}

} // namespace

bool isCopyKernel(std::string_view name) {
    return name.starts_with("memcpy") || name.starts_with("memset") ||
           name.starts_with("__amd_rocclr_");
}

void addCapturedGraphs(const TraceEvents& events, const LinkedTrace& linked,
                       std::set<CapturedGraph>& graphs) {
    if (events.captureStarts.empty())
        return;
    std::vector<HostInstant> launches = events.launches;
    std::erase_if(launches,
                  [](const HostInstant& launch) { return launch.kernel == HostInstant::noKernel; });
    std::ranges::stable_sort(launches, {}, &HostInstant::time);
    const std::set<double> starts(events.captureStarts.begin(), events.captureStarts.end());
    const std::set<double> ends(events.captureEnds.begin(), events.captureEnds.end());
    const KernelsByCall warmUps = warmUpKernels(events, linked);
    double lastEnd = std::numeric_limits<double>::lowest();
    for (const double start : starts) {
        const auto end = ends.upper_bound(start);
        if (start < lastEnd || end == ends.end())
            continue;
        lastEnd = *end;
        const auto after = [&](double time) {
            return std::ranges::upper_bound(launches, time, {}, &HostInstant::time);
        };
        graphs.insert(graphOf({after(start), after(*end)}, events, linked, warmUps));
    }
}

} // namespace rafter
