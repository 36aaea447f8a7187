#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/base/units.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/omissions.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/torch/trace_links.h"
#include "core/io/read/torch/trace_operators.h"
#include "core/io/read/word_filler.h"
#include "core/io/read/word_lists.h"
#include "core/network/traced_calls.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// The calls of one operator and shape.
struct TraceRow {
    Workload workload;
    std::vector<double> seconds;
    std::string kernel;
    bool bothGradients = false;
    bool hasStrides = false; // without them, a convolution's layout is assumed
};

struct TimedCall {
    double seconds = 0;
    const GpuEvent* longest = nullptr;
};

// PyTorch calls both float; only the kernel's name tells.
bool runsInTf32(const std::string& kernel) {
    return containsAny(lowerCase(kernel), {"tf32", "s1688gemm", "tensorop_s1688", "tensor16x8x8"});
}

// Gathers calls into rows, in the order in which they first ran.
class TraceRows {
public:
    TraceRows(const TraceEvents& events, const SuppliedShapes& supplied)
        : m_events(events), m_supplied(supplied) {}

    // False if the trace lacks something that the row needs.
    bool add(const ProductCall& product, double seconds, const std::string& kernel) {
        const auto [entry, isNew] =
            m_placings.try_emplace({product.event.call, product.outerCall, runsInTf32(kernel)});
        Placing& placing = entry->second;
        if (isNew)
            placing = place(product, kernel);
        if (placing.problem.empty()) {
            m_rows[placing.row].seconds.push_back(seconds);
            return true;
        }
        ++m_problems[placing.problem][m_events.calls[product.event.call].name];
        return false;
    }

    std::vector<TraceRow> finish(std::vector<std::string>& notes) {
        for (const auto& [problem, counts] : m_problems) {
            Names calls;
            for (const auto& [name, count] : counts)
                calls.push_back(fmt::format("{} × {}", count, name));
            addOnce(notes, fmt::format("No rows for {}: {}", joinText(calls, ", "), problem));
        }
        for (TraceRow& row : m_rows)
            row.workload.count = std::ssize(row.seconds);
        return std::move(m_rows);
    }

private:
    struct Placing {
        std::size_t row = 0;
        std::string problem;
    };

    Placing place(const ProductCall& product, const std::string& kernel) {
        try {
            const OperatorCall& call = m_events.calls[product.event.call];
            auto [workload, bothGradients] = workloadOfCall(
                call, product.outerCall ? &m_events.calls[*product.outerCall] : nullptr,
                m_supplied);
            if (workload.recipe == findRecipe("fp32") && runsInTf32(kernel))
                workload.recipe = findRecipe("tf32");
            const auto [entry, isNew] =
                m_rowsByWords.try_emplace({toWords(workload), bothGradients}, m_rows.size());
            if (isNew)
                m_rows.push_back(
                    {std::move(workload), {}, kernel, bothGradients, !call.strides.empty()});
            return {entry->second};
        } catch (const InputError& error) {
            return {0, error.what()};
        }
    }

    const TraceEvents& m_events;
    SuppliedShapes m_supplied;
    std::vector<TraceRow> m_rows;
    std::map<std::tuple<std::uint32_t, std::optional<std::uint32_t>, bool>, Placing> m_placings;
    std::map<std::pair<std::string, bool>, std::size_t> m_rowsByWords;
    std::map<std::string, std::map<std::string, std::int64_t>> m_problems; // counts by operator
};

std::vector<Word> withoutGeometry(std::vector<Word> words) {
    std::erase_if(words, [](const Word& word) { return isGeometryWord(word.key); });
    return words;
}

// All that the trace shows of a row, even where that is a word's default.
std::vector<Word> statedWordsOf(const TraceRow& row, const std::optional<Recipe>& given) {
    std::vector<Word> stated = toWordLine(row.workload).words;
    for (const char* key : {"batch", "groups", "transposed", "bias", "pass", "count", "layout"})
        addMissingWords(stated, {{key, defaultValueOf(key)}});
    if (!row.hasStrides)
        removeWord(stated, "layout");
    if (row.workload.recipe == findRecipe("fp32") && given == findRecipe("tf32"))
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
            m_job.source.name + " has no GEMM or convolution with both a shape and a time.", lines);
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
        for (const ProductCall& product : m_linked.products)
            rows.add(product, product.event.duration / microsecondsPerSecond, "");
        addRun(rows, "");
    }

    void addGpu(const std::string& deviceName, const std::vector<std::size_t>& indices) {
        StepAccount account{deviceName};
        std::map<std::string, KernelTotal> others;
        const auto addOther = [&](const std::string& name, double seconds) {
            account.otherKernelSeconds += seconds;
            others[name].seconds += seconds;
            ++others[name].calls;
        };
        std::map<std::uint32_t, TimedCall> calls;
        for (const std::size_t index : indices) {
            const GpuEvent& event = m_events.gpuEvents[index];
            const double seconds = event.duration / microsecondsPerSecond;
            if (const std::optional<std::uint32_t> product = m_linked.productOfEvent[index]) {
                TimedCall& call = calls[*product];
                call.seconds += seconds;
                if (event.isKernel && (!call.longest || event.duration > call.longest->duration))
                    call.longest = &event;
            } else if (event.isKernel) {
                addOther(m_events.kernelNames[event.name], seconds);
            } else {
                account.copySeconds += seconds;
            }
        }
        TraceRows rows = emptyRows();
        for (const auto& [index, call] : calls) {
            const ProductCall& product = m_linked.products[index];
            if (!call.longest)
                account.copySeconds += call.seconds;
            else if (rows.add(product, call.seconds, m_events.kernelNames[call.longest->name]))
                account.productSeconds += call.seconds;
            else
                addOther(m_events.calls[product.event.call].name + ", without a full shape",
                         call.seconds);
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
            results.push_back(std::make_shared<Result>(std::move(result)));
        }
        if (!results.empty())
            addImportedRun(m_read, m_job, device, deviceName).results = std::move(results);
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

ShapeList readTraceShapes(const ShapesJob& job) {
    const Source& source = job.source;
    TraceEvents events = readTraceEvents(source, job.progress);
    const std::vector<Workload> noLayers;
    TraceRows rows(events, {job.words, noLayers});
    const LinkedTrace linked = linkTrace(events);
    std::vector<const GpuEvent*> longest(linked.products.size());
    for (std::size_t index = 0; index < events.gpuEvents.size(); ++index) {
        const GpuEvent& event = events.gpuEvents[index];
        const std::optional<std::uint32_t> product = linked.productOfEvent[index];
        if (product && event.isKernel &&
            (!longest[*product] || event.duration > longest[*product]->duration))
            longest[*product] = &event;
    }
    for (std::size_t index = 0; index < longest.size(); ++index)
        rows.add(linked.products[index], 0,
                 longest[index] ? events.kernelNames[longest[index]->name] : "");
    SourceRows read;
    for (const TraceRow& row : rows.finish(read.notes)) {
        for (const Workload& workload :
             row.bothGradients ? gradientsOf(row.workload) : std::vector{row.workload})
            read.rows.push_back({toWordLine(workload), source.name});
    }
    if (read.rows.empty())
        failWithNotes(source.name + " has no GEMM or convolution with a shape.", read.notes);
    return shapesOfRows(std::move(read), job);
}

} // namespace rafter
