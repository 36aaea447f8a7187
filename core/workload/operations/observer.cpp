#include "core/workload/geometry.h"
#include "core/workload/limits.h"
#include "core/workload/operation.h"
#include "core/workload/traffic.h"
#include "core/workload/word_rules.h"

namespace rafter {
namespace {

constexpr std::int64_t maxBins = 1 << 16;

ObserverSpec& specOf(Workload& workload) {
    return std::get<ObserverSpec>(workload.shape);
}

std::vector<WordRule> observerWords() {
    static const Names types = {"fp32", "fp16", "bf16"};
    // Its kind is what tells an observer from the others.
    WordRule kind = memberWord({"kind", "what the observer tracks"}, &ObserverSpec::kind);
    kind.alwaysWritten = true;
    return {kind,
            {requiredWord("shape", "the tensor's extents, as in 3x512x512"),
             [](Workload& w, std::string_view text) { specOf(w).shape = readExtents(text); },
             [](const Workload& w) { return writeExtents(w.observer().shape); }},
            {{"dtype", "the tensor's type", "fp32", false, types},
             [](Workload& w, std::string_view text) { specOf(w).type = readType(text, types); },
             [](const Workload& w) { return nameOf(w.observer().type); }},
            memberWord({"scheme", "with or without a fitted zero point"}, &ObserverSpec::scheme),
            memberWord({"qtype", "the quantized type"}, &ObserverSpec::quantizedType),
            memberWord({"reduce_range", "use 7 of the 8 bits"}, &ObserverSpec::reduceRange),
            {{"axis", "the channel axis; -1 is the last"},
             [](Workload& w, std::string_view text) {
                 const std::int64_t axis = readInteger(text);
                 const std::int64_t rank = std::ssize(w.observer().shape);
                 specOf(w).axis = axis < 0 && axis >= -rank ? axis + rank : axis;
             },
             [](const Workload& w) { return std::to_string(w.observer().axis); }},
            memberWord({"bins", "of the histogram"}, &ObserverSpec::bins),
            memberWord({"momentum", "the newest batch's weight in a moving average"},
                       &ObserverSpec::momentum),
            memberWord({"fake_quantize", "add the quantize-and-dequantize pass"},
                       &ObserverSpec::fakeQuantize)};
}

// The last extent varies.
Dimension elementsDimension() {
    const auto set = [](Workload& workload, std::int64_t elements) {
        std::int64_t& last = specOf(workload).shape.back();
        last = std::max<std::int64_t>(1, elements / (elementCount(workload.observer()) / last));
    };
    return {"elements", "elements",
            1024,       1 << 28,
            1,          [](const Workload& workload) { return elementCount(workload.observer()); },
            set,        "shape"};
}

struct ObserverRules : OperationRules {
    ObserverRules()
        : OperationRules("observer", OperationKind::Stream, ObserverSpec{}, observerWords(), "act",
                         {elementsDimension()}) {}

    void validate(const Workload& workload) const override {
        const ObserverSpec& observer = workload.observer();
        requireRange("shape", std::ssize(observer.shape), 1, 32);
        double elements = 1;
        for (const std::int64_t extent : observer.shape) {
            requireRange("shape", extent, 1);
            elements *= static_cast<double>(extent);
        }
        requireFits("shape", "the tensor", elements);
        if (observer.axis < 0 || observer.axis >= std::ssize(observer.shape))
            throw WordError("axis", fmt::format("axis={} is outside a shape of {} dimensions.",
                                                observer.axis, observer.shape.size()));
        requireRange("bins", observer.bins, 2, maxBins);
        if (!(observer.momentum > 0 && observer.momentum <= 1))
            throw WordError(
                "momentum",
                fmt::format("momentum must be above 0 and at most 1, not {}.", observer.momentum));
    }

    std::string label(const Workload& workload) const override {
        return nameOf(workload.observer().kind) + " " +
               writeExtents(workload.observer().shape, "×");
    }

    // Operations an element: two comparisons; subtract, scale and count for a histogram; scale,
    // shift, round, clamp twice, and shift and scale back to fake-quantize.
    std::vector<Stage> stages(const Workload& workload, const CostOptions&) const override {
        const ObserverSpec& observer = workload.observer();
        const Matrix tensor{1, elementCount(observer)};
        const auto channels = static_cast<double>(channelCount(observer));
        const double pairBytes = 2 * floatBytes * channels; // min and max, or scale and zero point
        const bool histogram = observer.kind == ObserverKind::Histogram;
        const double binBytes = histogram ? 8.0 * static_cast<double>(observer.bins) : 0;
        // A histogram's bins depend on the batch's range, so it reads the tensor twice.
        std::vector<Stage> stages = {
            {"observe", StageKind::Observe, Pass::Inference,
             (histogram ? 5 : 2) * tensor.elements(),
             (histogram ? 2 : 1) * tensor.bytes(observer.type) + pairBytes + binBytes},
            {"qparams", StageKind::Qparams, Pass::Inference, 0, 2 * pairBytes + binBytes}};
        if (observer.fakeQuantize)
            stages.push_back({"fake_quantize", StageKind::FakeQuantize, Pass::Inference,
                              7 * tensor.elements(), 2 * tensor.bytes(observer.type) + pairBytes});
        return stages;
    }

    std::string flopFactors(const Workload& workload) const override {
        return perElementFactors(workload, elementCount(workload.observer()));
    }
};

} // namespace

const OperationRules& ObserverSpec::rules() {
    static const ObserverRules rules;
    return rules;
}

} // namespace rafter
