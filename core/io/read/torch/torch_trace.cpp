#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/base/units.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/omissions.h"
#include "core/io/read/torch/broken_events.h"
#include "core/io/read/torch/graph_replays.h"
#include "core/io/read/torch/trace_collectives.h"
#include "core/io/read/torch/trace_convolutions.h"
#include "core/io/read/torch/trace_rows.h"
#include "core/io/read/word_filler.h"
#include "core/io/read/word_lists.h"
#include "core/network/traced_calls.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace rafter {
namespace {

struct TimedCall {
    double seconds = 0;
    const GpuEvent* longest = nullptr;
};

std::vector<Word> withoutGeometry(std::vector<Word> words) {
    std::erase_if(words, [](const Word& word) { return isGeometryWord(word.key); });
    return words;
}

// ROCm numbers a kernel's GPU after the processor sockets, but the listed devices from 0. So there
// a number tells nothing, and the name is known only if all the GPUs have the same.
std::string nameOfGpu(const std::map<std::int32_t, std::string>& names, std::int32_t gpu) {
    std::set<std::string> distinct;
    for (const auto& [number, name] : names)
        distinct.insert(name);
    if (distinct.size() == 1)
        return *distinct.begin();
    const auto found = names.find(gpu);
    return found == names.end() || found->second.starts_with("AMD") ? "" : found->second;
}

// The words that the trace states for a row, including those that equal their default.
std::vector<Word> statedWordsOf(const TraceRow& row, const std::optional<Recipe>& given) {
    std::vector<Word> stated = toWordLine(row.workload).words;
    if (row.workload.op() == Operation::Attention) {
        for (const char* key : {"kv_heads", "context", "causal", "window", "kv", "latent"})
            addMissingWords(stated, {{key, row.workload.rules().word(key).write(row.workload)}});
    }
    for (const char* key :
         {"batch", "groups", "transposed", "bias", "pass", "count", "layout", "addend"})
        addMissingWords(stated, {{key, defaultValueOf(key)}});
    if (!row.hasStrides)
        removeWord(stated, "layout");
    if (row.workload.isProduct() && row.workload.recipe == findRecipe("fp32") &&
        given == findRecipe("tf32"))
        removeWord(stated, "recipe"); // not every kernel's name tells
    return stated;
}

class TraceImporter {
public:
    explicit TraceImporter(const ImportJob& job)
        : m_job(job), m_words(withoutGeometry(job.options.words)), m_filler(m_words),
          m_events(readTraceEvents(job.source, job.progress)), m_linked(linkTrace(m_events)) {}

    Measurements read() {
        markBrokenEvents(m_events, m_read.notes);
        joinGraphReplays(m_events, m_linked, m_job, m_read.notes);
        std::map<std::int32_t, std::vector<std::size_t>> eventsByGpu;
        for (std::size_t index = 0; index < m_events.gpuEvents.size(); ++index) {
            if (const GpuEvent& event = m_events.gpuEvents[index]; !event.isBroken)
                eventsByGpu[event.device].push_back(index);
            else if (const std::optional<std::uint32_t> product = m_linked.productOfEvent[index])
                m_brokenProducts.insert(*product);
        }
        for (const auto& [gpu, indices] : eventsByGpu)
            addGpu(nameOfGpu(m_events.deviceNames, gpu), indices);
        if (m_events.gpuEvents.empty())
            addHostTimes();
        m_filler.finish(m_read.notes);
        if (m_linked.products.empty() && m_events.operators.empty())
            m_read.notes.emplace_back(
                "The trace has no operators, so its kernels have no shapes. "
                "Profile with ProfilerActivity.CPU too, and record_shapes=True.");
        if (m_read.runs.empty())
            failWithoutRows();
        return std::move(m_read);
    }

private:
    [[noreturn]] void failWithoutRows() const {
        std::vector<std::string> lines = m_read.notes;
        for (const StepAccount& step : m_read.steps) {
            const std::vector<std::string> account = describeStep(step);
            lines.insert(lines.end(), account.begin(), account.end());
        }
        failWithNotes(
            m_job.source.name +
                " has no GEMM, convolution, attention or all-reduce with both a shape and a time.",
            lines);
    }

    TraceRows emptyRows() const {
        return {m_events, {m_job.options.words, m_job.options.knownLayers}};
    }

    // Without GPU events, an operator may have done its work on the processor or only launched it.
    // The user's device says which.
    void addHostTimes() {
        if (const Device* device = deviceForImport(m_job, ""); !device || !device->isCpu()) {
            m_read.notes.emplace_back(
                "The trace has no GPU events. Profile with ProfilerActivity.CUDA; or, if the "
                "model ran on the processor, add --device cpu. For its shapes alone, use "
                "`rafter predict --from`.");
            return;
        }
        TraceRows rows = emptyRows();
        for (const ProductCall& product : m_linked.products) {
            if (const OperatorCall& call = callOf(product); call.kind == CallKind::Collective)
                rows.omit(call, 0, "the host's time of a collective is only that of starting it.");
            else
                rows.add(product, product.event.duration / microsecondsPerSecond, "");
        }
        addRun(rows, "");
    }

    const OperatorCall& callOf(const ProductCall& product) const {
        return m_events.calls[product.event.call];
    }

    // By the index of their product.
    std::map<std::uint32_t, TimedCall> timedCalls(const std::vector<std::size_t>& indices) const {
        std::map<std::uint32_t, TimedCall> calls;
        for (const std::size_t index : indices) {
            const GpuEvent& event = m_events.gpuEvents[index];
            if (const std::optional<std::uint32_t> product = m_linked.productOfEvent[index];
                product && !m_brokenProducts.contains(*product)) {
                TimedCall& call = calls[*product];
                call.seconds += event.duration / microsecondsPerSecond;
                if (event.isKernel && (!call.longest || event.duration > call.longest->duration))
                    call.longest = &event;
            }
        }
        return calls;
    }

    void addGpu(const std::string& deviceName, const std::vector<std::size_t>& indices) {
        StepAccount account{deviceName};
        std::map<std::string, KernelTotal> others;
        const auto addOther = [&](const std::string& name, double seconds) {
            account.otherKernelSeconds += seconds;
            others[name].seconds += seconds;
            ++others[name].calls;
        };
        TraceRows rows = emptyRows();
        std::vector<bool> isAccounted(m_linked.products.size());
        for (const auto& [index, timed] : timedCalls(indices)) {
            const ProductCall& product = m_linked.products[index];
            const OperatorCall& call = callOf(product);
            if (!timed.longest)
                continue;
            if (rows.add(product, timed.seconds, m_events.kernelNames[timed.longest->name])) {
                account.productSeconds += timed.seconds;
                account.attentionSeconds += call.kind == CallKind::Attention ? timed.seconds : 0;
                account.allReduceSeconds += call.kind == CallKind::Collective ? timed.seconds : 0;
            } else if (call.kind == CallKind::Product) {
                addOther(call.name + ", without a full shape", timed.seconds);
            } else {
                continue; // its kernels are listed by their own names
            }
            isAccounted[index] = true;
        }
        std::vector<bool> communicates(m_events.kernelNames.size());
        std::transform(m_events.kernelNames.begin(), m_events.kernelNames.end(),
                       communicates.begin(), isCommunicationKernel);
        std::vector<bool> multiplies(m_events.kernelNames.size());
        std::transform(m_events.kernelNames.begin(), m_events.kernelNames.end(), multiplies.begin(),
                       isProductKernel);
        for (const std::size_t index : indices) {
            const std::optional<std::uint32_t> product = m_linked.productOfEvent[index];
            if (product && isAccounted[*product])
                continue;
            const GpuEvent& event = m_events.gpuEvents[index];
            const std::string& name = m_events.kernelNames[event.name];
            const double seconds = event.duration / microsecondsPerSecond;
            if (event.isKernel)
                addOther(name, seconds);
            else
                account.copySeconds += seconds;
            if (!product && communicates[event.name])
                rows.omit({.name = shortKernelName(name), .kind = CallKind::Collective}, seconds,
                          "no operator in the trace gives their size and group.");
            else if (!product && multiplies[event.name])
                rows.omit({.name = shortKernelName(name)}, seconds,
                          "they look like matrix products, but no operator in the trace gives "
                          "their shapes.");
        }
        for (const auto& [name, total] : others)
            account.otherKernels.push_back({name, total.calls, total.seconds});
        std::ranges::stable_sort(account.otherKernels, std::greater(), &KernelTotal::seconds);
        measureIdleTime(account, indices);
        m_read.steps.push_back(std::move(account));
        addRun(rows, deviceName);
    }

    void measureIdleTime(StepAccount& account, const std::vector<std::size_t>& indices) const {
        // From the first event, since a double holds a date in microseconds only to a quarter.
        const double origin = m_events.gpuEvents[indices.front()].start;
        double busyUntil = 0;
        for (const std::size_t index : indices) {
            const GpuEvent& event = m_events.gpuEvents[index];
            const double start = event.start - origin;
            const double end = start + event.duration;
            account.idleSeconds += std::max(start - busyUntil, 0.0) / microsecondsPerSecond;
            account.overlapSeconds +=
                std::max(std::min(end, busyUntil) - start, 0.0) / microsecondsPerSecond;
            busyUntil = std::max(busyUntil, end);
        }
        account.spanSeconds = busyUntil / microsecondsPerSecond;
    }

    void addRun(TraceRows& gathered, const std::string& deviceName) {
        std::vector<TraceRow> rows = gathered.finish(m_read.notes);
        const Device* device = deviceForImport(m_job, deviceName);
        std::vector<std::shared_ptr<const Result>> results;
        for (TraceRow& row : rows) {
            const Timing timing = timingOf(row.seconds);
            if (timing.medianSeconds <= 0) {
                addOnce(m_read.notes,
                        "Some calls are shorter than the trace's clock can tell, and have no row.");
                continue;
            }
            const Workload workload =
                m_filler.complete({toWordLine(row.workload), m_job.source.name},
                                  statedWordsOf(row, m_filler.recipe()));
            Result result{.workload = resolved(workload, importBaseline(device)),
                          .timing = timing,
                          .provider =
                              m_job.options.provider.empty() ? "PyTorch" : m_job.options.provider,
                          .kernel = row.kernel};
            if (row.bothGradients) {
                result = withBothGradients(std::move(result));
                result.warnings.emplace_back(
                    "Its estimate is that of any kernel with these FLOPs and bytes. Advice "
                    "compares it with the two gradients' own estimates.");
            }
            if (workload.op() == Operation::AllReduce)
                addOnce(m_read.notes, "An all-reduce's time includes waiting for the slowest rank, "
                                      "so it may say more of that rank than of the link.");
            if (workload.hasExperts() || workload.op() == Operation::Moe)
                addOnce(m_read.notes, "A trace does not record which experts the tokens chose, so "
                                      "the bytes assume that they spread over all of them.");
            results.push_back(std::make_shared<Result>(std::move(result)));
        }
        if (results.empty())
            return;
        Run& run = addImportedRun(m_read, m_job, device, deviceName);
        run.results = std::move(results);
        if (!m_read.steps.empty())
            run.info.step = m_read.steps.back();
    }

    const ImportJob& m_job;
    std::vector<Word> m_words;
    WordFiller m_filler;
    TraceEvents m_events;
    LinkedTrace m_linked;
    std::set<std::uint32_t> m_brokenProducts; // whose time is incomplete
    Measurements m_read;
};

} // namespace

Measurements readTorchTrace(const ImportJob& job) {
    return TraceImporter(job).read();
}

} // namespace rafter
