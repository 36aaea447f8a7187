#include "core/io/read/torch/graph_replays.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/formats.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/torch/captured_graphs.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

struct ReplayedKernel {
    std::uint32_t name = 0;
    std::uint32_t grid = 0;
    std::int32_t stream = 0;

    auto operator<=>(const ReplayedKernel&) const = default;
};

// What tells the replays of one graph from those of another.
struct ReplayPattern {
    std::vector<ReplayedKernel> kernels; // in the order in which they started
    std::int64_t tokens = 0;             // 0 unless vLLM's annotation gives them

    auto operator<=>(const ReplayPattern&) const = default;
};

using EventIndices = std::vector<std::size_t>;
using Replays = std::map<ReplayPattern, std::vector<EventIndices>>;

struct GraphMatch {
    const CapturedGraph* graph = nullptr;
    std::vector<std::size_t> nodeOfKernel;
};

std::int64_t tokensAt(const std::vector<ServingStep>& sortedSteps, double time) {
    const auto next = std::ranges::upper_bound(sortedSteps, time, {}, &ServingStep::start);
    return next != sortedSteps.begin() && time <= std::prev(next)->end ? std::prev(next)->tokens
                                                                       : 0;
}

Replays replaysOf(TraceEvents& events) {
    std::map<std::int64_t, std::pair<ReplayPattern, EventIndices>> byLaunch;
    std::ranges::sort(events.servingSteps, {}, &ServingStep::start);
    for (const HostInstant& launch : events.graphLaunches)
        byLaunch[launch.id].first.tokens = tokensAt(events.servingSteps, launch.time);
    for (std::size_t index = 0; index < events.gpuEvents.size(); ++index) {
        const GpuEvent& event = events.gpuEvents[index];
        const auto replay = byLaunch.find(event.launchId());
        // A kernel without a time has lost its place in the order, so its replay then fits nothing.
        if (replay == byLaunch.end() || !event.isKernel || event.isBroken ||
            isCopyKernel(events.kernelNames[event.name]))
            continue;
        replay->second.first.kernels.push_back({event.name, event.grid, event.stream});
        replay->second.second.push_back(index);
    }
    Replays replays;
    for (auto& [id, replay] : byLaunch) {
        if (!replay.second.empty())
            replays[replay.first].push_back(std::move(replay.second));
    }
    return replays;
}

// One stream keeps the order of capture. Several run in any order, so there a kernel is found by
// its name, unless that name runs on two of them.
std::optional<std::vector<std::size_t>>
nodesOfKernels(const ReplayPattern& replay, const CapturedGraph& graph, const Names& kernelNames) {
    const bool isOneStream = std::ranges::all_of(replay.kernels, [&](const ReplayedKernel& kernel) {
        return kernel.stream == replay.kernels.front().stream;
    });
    const bool isByName =
        !isOneStream || std::ranges::none_of(graph.nodes, &std::string::empty, &GraphNode::kernel);
    std::multimap<std::string_view, std::size_t> unused;
    for (std::size_t index = 0; isByName && index < graph.nodes.size(); ++index)
        unused.emplace(graph.nodes[index].kernel, index);
    std::map<std::uint32_t, std::int32_t> streamOfName;
    std::vector<std::size_t> nodes;
    for (const ReplayedKernel& kernel : replay.kernels) {
        const std::string& name = kernelNames[kernel.name];
        const auto named = unused.lower_bound(name);
        if (isByName && (named == unused.end() || named->first != name))
            return std::nullopt;
        const GraphNode& node =
            graph.nodes[nodes.emplace_back(isByName ? named->second : nodes.size())];
        if (isByName)
            unused.erase(named);
        if ((!node.kernel.empty() && node.kernel != name) ||
            (node.grid != 0 && kernel.grid != 0 && node.grid != kernel.grid) ||
            (node.call >= 0 &&
             streamOfName.emplace(kernel.name, kernel.stream).first->second != kernel.stream))
            return std::nullopt;
    }
    return nodes;
}

// Without names, the only check is that most products land on kernels that multiply.
bool productsLandOnProducts(const ReplayPattern& replay, const GraphMatch& match,
                            const Names& kernelNames) {
    const CapturedGraph& graph = *match.graph;
    std::set<std::int32_t> confirmed;
    for (std::size_t index = 0; index < replay.kernels.size(); ++index) {
        const GraphNode& node = graph.nodes[match.nodeOfKernel[index]];
        if (node.call >= 0 && graph.calls[node.call].kind == CallKind::Product &&
            (!node.kernel.empty() || isProductKernel(kernelNames[replay.kernels[index].name])))
            confirmed.insert(node.call);
    }
    const auto products = std::ranges::count(graph.calls, CallKind::Product, &OperatorCall::kind);
    return products == 0 || 2 * std::ssize(confirmed) > products;
}

std::vector<GraphMatch> matchesOf(const ReplayPattern& replay,
                                  const std::set<CapturedGraph>& graphs, const Names& kernelNames) {
    std::vector<GraphMatch> matches;
    for (const CapturedGraph& graph : graphs) {
        if (graph.nodes.size() != replay.kernels.size() ||
            (graph.rows > 0 && graph.rows < replay.tokens))
            continue;
        if (auto nodes = nodesOfKernels(replay, graph, kernelNames)) {
            GraphMatch match{&graph, std::move(*nodes)};
            if (productsLandOnProducts(replay, match, kernelNames))
                matches.push_back(std::move(match));
        }
    }
    // vLLM pads a step to the smallest graph that holds it.
    const auto rowsOf = [](const GraphMatch& match) { return match.graph->rows; };
    std::ranges::stable_sort(matches, {}, rowsOf);
    while (replay.tokens > 0 && !matches.empty() &&
           rowsOf(matches.back()) > rowsOf(matches.front()))
        matches.pop_back();
    return matches;
}

// The kernels that one graph gives to its products are the same in every replay.
std::vector<ReplayedKernel> productKernelsOf(const ReplayPattern& replay, const GraphMatch& match) {
    std::vector<ReplayedKernel> kernels(replay.kernels.size());
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        const std::size_t node = match.nodeOfKernel[index];
        if (match.graph->nodes[node].call >= 0)
            kernels[node] = {replay.kernels[index].name, replay.kernels[index].grid};
    }
    return kernels;
}

void join(const GraphMatch& match, const std::vector<EventIndices>& replays, TraceEvents& events,
          LinkedTrace& linked) {
    const CapturedGraph& graph = *match.graph;
    const auto firstCall = static_cast<std::uint32_t>(events.calls.size());
    events.calls.insert(events.calls.end(), graph.calls.begin(), graph.calls.end());
    for (const EventIndices& replay : replays) {
        const auto firstProduct = static_cast<std::uint32_t>(linked.products.size());
        for (std::uint32_t call = 0; call < graph.calls.size(); ++call)
            linked.products.push_back({{.call = firstCall + call}});
        for (std::size_t index = 0; index < replay.size(); ++index) {
            if (const std::int32_t call = graph.nodes[match.nodeOfKernel[index]].call; call >= 0)
                linked.productOfEvent[replay[index]] = firstProduct + call;
        }
    }
}

bool isTraceFile(const Source& source) try {
    return recognize(source).id == "trace";
} catch (const InputError&) {
    return false;
}

void readCaptureTraces(const Source& given, std::set<CapturedGraph>& graphs, const ImportJob& job) {
    std::vector<Source> sources = {given};
    if (std::error_code ignored; is_directory(given.path, ignored)) {
        sources.clear();
        for (const char* extension : {".json", ".gz"}) {
            for (const std::filesystem::path& path : filesIn(given.path, extension))
                sources.push_back(Source::file(path, given.encoding));
        }
        std::erase_if(sources, std::not_fn(isTraceFile));
    }
    bool hasCapture = false;
    for (const Source& source : sources) {
        TraceEvents events = readTraceEvents(source, job.progress);
        addCapturedGraphs(events, linkTrace(events), graphs);
        hasCapture |= !events.captureStarts.empty();
    }
    if (!hasCapture)
        throw InputError(given.name + " holds no capture of a graph. Profile the capture itself, "
                                      "with record_shapes=True and both CPU and CUDA activities.");
}

} // namespace

void joinGraphReplays(TraceEvents& events, LinkedTrace& linked, const ImportJob& job,
                      std::vector<std::string>& notes) {
    std::set<CapturedGraph> graphs;
    for (const Source& source : job.options.graphCaptures)
        readCaptureTraces(source, graphs, job);
    if (events.graphLaunches.empty()) {
        if (!graphs.empty())
            notes.emplace_back("The trace replays no graph, so the capture was not used.");
        return;
    }
    addCapturedGraphs(events, linked, graphs);
    const Replays replays = replaysOf(events);
    std::map<const ReplayPattern*, std::vector<GraphMatch>> matches;
    std::map<const CapturedGraph*, std::set<std::vector<ReplayedKernel>>> claims;
    for (const auto& [pattern, launches] : replays) {
        const auto& found = matches[&pattern] = matchesOf(pattern, graphs, events.kernelNames);
        if (found.size() == 1)
            claims[found[0].graph].insert(productKernelsOf(pattern, found[0]));
    }
    std::map<std::string, std::size_t> outcomes;
    for (const auto& [pattern, launches] : replays) {
        const std::vector<GraphMatch>& found = matches[&pattern];
        const bool isClear = found.size() == 1 && claims[found[0].graph].size() == 1;
        if (isClear)
            join(found[0], launches, events, linked);
        outcomes[isClear          ? "Took the shapes in {} from their capture."
                 : graphs.empty() ? "The kernels in {} have no shapes. Profile the capture of the "
                                    "graphs too, and give that trace to `rafter import "
                                    "--graph-capture`; or profile without graphs."
                 : found.empty()  ? "The kernels in {} have no shapes, since they fit no captured "
                                    "graph. On several streams, they fit only a capture that names "
                                    "its kernels, as ROCm's does."
                                  : "The kernels in {} have no shapes, since graphs of several "
                                    "sizes fit them. Profile the warm-up along with the capture."] +=
            launches.size();
    }
    for (const auto& [sentence, count] : outcomes)
        notes.push_back(fmt::format(fmt::runtime(sentence), countOf(count, "CUDA graph replay")));
}

} // namespace rafter
