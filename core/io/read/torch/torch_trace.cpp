#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/base/units.h"
#include "core/io/read/kernel_names.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/omissions.h"
#include "core/io/read/torch/trace_collectives.h"
#include "core/io/read/torch/trace_rows.h"
#include "core/io/read/word_filler.h"
#include "core/io/read/word_lists.h"
#include "core/network/traced_calls.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>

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

// All that the trace shows of a row, even where that is a word's default.
std::vector<Word> statedWordsOf(const TraceRow& row, const std::optional<Recipe>& given) {
    std::vector<Word> stated = toWordLine(row.workload).words;
    if (row.workload.op() == Operation::Attention) {
        for (const char* key : {"kv_heads", "context", "causal", "window", "kv", "latent"})
            addMissingWords(stated, {{key, row.workload.rules().word(key).write(row.workload)}});
    }
    for (const char* key : {"batch", "groups", "transposed", "bias", "pass", "count", "layout"})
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
        std::map<std::int32_t, std::vector<std::size_t>> eventsByGpu;
        for (std::size_t index = 0; index < m_events.gpuEvents.size(); ++index)
            eventsByGpu[m_events.gpuEvents[index].device].push_back(index);
        for (const auto& [gpu, indices] : eventsByGpu)
            addGpu(m_events.deviceNames[gpu], indices);
        if (eventsByGpu.empty())
            addHostTimes();
        m_filler.finish(m_read.notes);
        if (m_events.usesGraphs)
            m_read.notes.emplace_back(
                "Kernels replayed from a CUDA graph belong to no operator, so they are among "
                "the other kernels. Profile without graphs to get their shapes.");
        if (m_linked.products.empty())
            m_read.notes.emplace_back(
                "The trace has no matrix product or convolution on the host's side. "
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

    // Without GPU events, an operator's time may still be no more than its launch. The user knows.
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
            if (const std::optional<std::uint32_t> product = m_linked.productOfEvent[index]) {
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
            const double start = (event.start - origin) / microsecondsPerSecond;
            const double end = start + event.duration / microsecondsPerSecond;
            account.idleSeconds += std::max(start - busyUntil, 0.0);
            account.overlapSeconds += std::max(std::min(end, busyUntil) - start, 0.0);
            busyUntil = std::max(busyUntil, end);
        }
        account.spanSeconds = busyUntil;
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
    Measurements m_read;
};

} // namespace

Measurements readTorchTrace(const ImportJob& job) {
    return TraceImporter(job).read();
}

} // namespace rafter
