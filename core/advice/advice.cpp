#include "core/advice/advice.h"

#include "core/advice/advice_parts.h"
#include "core/advice/layer_noise.h"
#include "core/advice/verdicts.h"
#include "core/analysis/layer_map.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/network/source_layers.h"
#include "core/network/traced_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace rafter {
namespace {

std::vector<Recipe> namedQuantizedRecipes(const ShapeList& model, const AdviceOptions& options) {
    std::vector<Recipe> recipes = options.recipes;
    if (model.isImported)
        return recipes;
    for (const Workload& workload : model.workloads) {
        if (workload.isProduct() && workload.recipe && workload.recipe->isQuantized() &&
            std::ranges::count(recipes, workload.recipe) == 0)
            recipes.push_back(*workload.recipe);
    }
    return recipes;
}

// Libraries have no convolution with block scales or weight-only, and nobody trains weight-only.
bool isWorthTrying(const Recipe& recipe, const Workload& workload, const Recipe& baseline) {
    if (bitsOf(recipe.weight.element) >= bitsOf(baseline.weight.element))
        return false;
    if (recipe.isWeightOnly())
        return workload.op() == Operation::Gemm && workload.pass == Pass::Inference;
    return workload.op() == Operation::Gemm ||
           recipe.weight.scaling.granularity != Granularity::Block;
}

// The quickest of those other than the baseline for which `admits` holds, or 0.
template <typename Predicate>
std::size_t quickestCandidate(const LayerAdvice& layer, Predicate admits) {
    std::size_t best = 0;
    for (std::size_t index = 1; index < layer.candidates.size(); ++index) {
        const Candidate& candidate = layer.candidates[index];
        if (admits(candidate) && (best == 0 || candidate.seconds < layer.candidates[best].seconds))
            best = index;
    }
    return best;
}

bool clearlyGains(const Candidate& candidate) {
    return candidate.row.speedup->verdict == Verdict::Faster;
}

class Adviser {
public:
    Adviser(const ShapeList& model, const Device& device, const AdviceOptions& options,
            NoiseSource& noise)
        : m_device(std::make_shared<const Device>(device)), m_options(options), m_noise(noise),
          m_baseline(options.analysis.baselineOn(device)),
          m_named(namedQuantizedRecipes(model, options)), m_predictor(m_device, options.analysis),
          m_embeddingWeightCount(model.embeddingWeightCount) {
        for (const Row& row : options.measured) {
            if (!row.device || row.device->id != device.id || !row.speedup ||
                !row.speedup->measured)
                continue;
            for (const Row** known : m_measured.slotsOf(row.workload)) {
                // Among providers, the quickest counts.
                const bool areRivals =
                    *known &&
                    (row.isImported() ? (*known)->run == row.run
                                      : row.hasRivals && (*known)->entryId == row.entryId);
                if (!areRivals || row.measuredSeconds() < (*known)->measuredSeconds())
                    *known = &row;
            }
        }
    }

    LayerAdvice adviseLayer(const SourceLayer& source) {
        LayerAdvice layer{.step = source.step,
                          .weightCount = source.weightCount(),
                          .embeddingWeightCount = m_embeddingWeightCount};
        if (source.place)
            layer.embeddingWeightCount =
                source.place->embeddingWeightCount.value_or(m_embeddingWeightCount);
        for (const Workload& variant : variantsOf(source)) {
            Row row = rowOf(variant);
            if (layer.candidates.empty() || (row.status == Status::Ok && row.speedup))
                layer.candidates.push_back({std::move(row)});
        }
        fillSeconds(layer);
        if (source.variants.front().isProduct())
            fillNoise(layer, source);
        layer.bestIndex = quickestCandidate(layer, [](const Candidate& candidate) {
            return candidate.meetsFloor && clearlyGains(candidate);
        });
        layer.why = layer.leaveAlone() ? whyLeftAlone(layer, source) : whyVerdict(layer.best().row);
        return layer;
    }

    DeviceAdvice finish(std::vector<LayerAdvice> layers, const std::string& whyNoTotals) {
        DeviceAdvice advice{m_device, std::move(layers)};
        std::map<ModelStep, double> totals;
        const auto secondsOf = [](const LayerAdvice& layer) {
            return layer.baseline().seconds *
                   static_cast<double>(layer.baseline().row.workload.count);
        };
        for (const LayerAdvice& layer : advice.layers)
            totals[layer.step] += secondsOf(layer);
        for (LayerAdvice& layer : advice.layers) {
            if (whyNoTotals.empty() && secondsOf(layer) > 0)
                layer.share = secondsOf(layer) / totals[layer.step];
        }
        if (whyNoTotals.empty())
            advice.totals = totalsOf(advice);
        if (advice.totals.empty())
            advice.whyNoTotals = whyNoTotals.empty()
                                     ? "There are none, since a layer has no estimate here."
                                     : whyNoTotals;
        advice.freeWins = freeWinsOf(advice, m_predictor);
        return advice;
    }

private:
    // Resolved, and the baseline first.
    std::vector<Workload> variantsOf(const SourceLayer& source) const {
        const Workload& first = source.variants.front();
        if (!first.isProduct())
            return {resolved(first, m_baseline)};
        std::vector<Workload> variants = {baselineOf(first, m_baseline)};
        if (!source.hasWeights())
            return variants;
        for (const Workload& given : source.variants) {
            if (Workload variant = resolved(given, m_baseline); variant != variants.front())
                variants.push_back(std::move(variant));
        }
        for (const Recipe& recipe : allRecipes()) {
            const bool wanted = m_named.empty() ? isWorthTrying(recipe, first, m_baseline)
                                                : std::ranges::count(m_named, recipe) > 0;
            if (!wanted || std::ranges::count(variants, recipe, &Workload::recipe) > 0)
                continue;
            Workload variant = first;
            variant.recipe = recipe;
            if (first.recipe) { // its types may have been filled in for that recipe
                variant.in.reset();
                variant.out.reset();
            }
            variants.push_back(resolved(std::move(variant), m_baseline));
        }
        return variants;
    }

    Row rowOf(const Workload& workload) {
        const Row* const* measured = m_measured.find(workload);
        if (!measured)
            return m_predictor.predict(workload);
        Row row = **measured;
        row.workload = workload;
        return row;
    }

    static void fillSeconds(LayerAdvice& layer) {
        Candidate& baseline = layer.candidates.front();
        baseline.seconds = baseline.row.estimate ? baseline.row.estimate->seconds : 0;
        for (const Candidate& candidate : layer.candidates) {
            if (candidate.row.speedup && candidate.row.speedup->measured)
                baseline.seconds = candidate.row.speedup->baselineSeconds;
        }
        for (std::size_t index = 1; index < layer.candidates.size(); ++index) {
            Candidate& candidate = layer.candidates[index];
            candidate.seconds = baseline.seconds / candidate.row.speedup->value;
        }
    }

    void fillNoise(LayerAdvice& layer, const SourceLayer& source) {
        std::vector<Workload> variants;
        variants.reserve(layer.candidates.size());
        for (const Candidate& candidate : layer.candidates)
            variants.push_back(candidate.row.workload);
        const std::vector<LayerNoise> noises = m_noise.noiseOf(variants, source.place);
        for (std::size_t index = 0; index < noises.size(); ++index) {
            Candidate& candidate = layer.candidates[index];
            candidate.sqnrDb = noises[index].sqnrDb;
            candidate.sqnrBasis = noises[index].basis;
            candidate.meetsFloor = index == 0 || !candidate.sqnrDb || !m_options.minSqnrDb ||
                                   *candidate.sqnrDb >= *m_options.minSqnrDb;
        }
    }

    std::string whyLeftAlone(const LayerAdvice& layer, const SourceLayer& source) const {
        const Row& baseline = layer.baseline().row;
        if (baseline.status != Status::Ok)
            return baseline.message + ".";
        if (isTracedBatchProduct(baseline.workload))
            return "A trace does not tell whether a batched product has weights, and attention's "
                   "have none.";
        if (!source.hasWeights())
            return "It has no weights to quantize beforehand.";
        if (const std::size_t index = quickestCandidate(layer, clearlyGains)) {
            const Candidate* cleanest = &layer.candidates[index];
            for (const Candidate& other : layer.candidates) {
                if (!other.meetsFloor && clearlyGains(other) && other.sqnrDb > cleanest->sqnrDb)
                    cleanest = &other;
            }
            return fmt::format(
                "Every recipe that gains misses the floor of {:g} dB: the nearest is "
                "{} with {:.1f} dB ({}).",
                m_options.minSqnrDb.value(), cleanest->row.workload.recipe->name,
                cleanest->sqnrDb.value(), cleanest->sqnrBasis);
        }
        const std::size_t nearest =
            quickestCandidate(layer, [](const Candidate& one) { return one.meetsFloor; });
        if (nearest == 0)
            return layer.candidates.size() > 1 ? "No recipe gains, and none meets the SQNR floor."
                                               : "No other recipe has an estimate on this device.";
        const Row& row = layer.candidates[nearest].row;
        return fmt::format("The nearest is {} at {}. {}", row.workload.recipe->name,
                           formatRatio(row.speedup->value), whyVerdict(row));
    }

    std::shared_ptr<const Device> m_device;
    const AdviceOptions& m_options;
    NoiseSource& m_noise;
    const Recipe& m_baseline;
    std::vector<Recipe> m_named;
    RowPredictor m_predictor;
    double m_embeddingWeightCount;
    LayerMap<const Row*> m_measured;
};

std::string whatTotalsLeaveOut(const ShapeList& model) {
    const bool isLanguageModel = std::ranges::any_of(
        model.layers, [](const auto& layer) { return layer && layer->tokens > 0; });
    const bool hasAttention = std::ranges::any_of(
        model.layers, [](const auto& layer) { return layer && layer->weightCount == 0; });
    const char* steps = !isLanguageModel ? "normalization, activations, pooling"
                        : hasAttention
                            ? "softmax, normalization, activations, sampling"
                            : "attention (add context=N), normalization, activations, sampling";
    if (std::ranges::any_of(model.workloads, isTracedCall))
        return "Totals add up every traced call of the listed layers, and leave out other kernels, "
               "copies and idle time. A trace does not tell which calls share their weights, so "
               "their size is unknown: for that, advise on the model's config.json or ONNX file.";
    return fmt::format(
        "Totals add up the listed layers alone, so a whole step takes longer and gains "
        "less. They leave out {}, communication and the host's time between kernels. "
        "Memory counts weights and their scales, and leaves out activations{}.",
        steps, isLanguageModel ? ", the KV cache and workspaces" : " and workspaces");
}

} // namespace

std::string layerLabel(const LayerAdvice& layer) {
    const std::string name = elided(labelOf(layer.baseline().row.workload), 60);
    Names words;
    if (layer.step.tokens > 0)
        words.push_back(fmt::format("tokens={}", layer.step.tokens));
    if (!name.ends_with(layer.step.setting))
        words.push_back(layer.step.setting);
    return fmt::format("{}{}{}", name, words.empty() ? "" : " at ", joinText(words, " "));
}

Advice advise(const ShapeList& model, const std::vector<Device>& devices,
              const AdviceOptions& options, const Progress& progress) {
    Advice advice;
    const auto [sources, whyNoTotals] = sourceLayersOf(model);
    if (sources.empty())
        return advice;
    NoiseSource noise(model.modelFolder);
    double done = 0;
    for (const Device& device : devices) {
        Adviser adviser(model, device, options, noise);
        std::vector<LayerAdvice> layers;
        for (const SourceLayer& source : sources) {
            if (progress)
                progress(done++ / static_cast<double>(sources.size() * devices.size()));
            layers.push_back(adviser.adviseLayer(source));
        }
        advice.devices.push_back(adviser.finish(std::move(layers), whyNoTotals));
    }
    advice.notes = noise.notes();
    advice.notes.insert(advice.notes.begin(), whatTotalsLeaveOut(model));

    return advice;
}

} // namespace rafter
