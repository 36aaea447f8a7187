#include "core/advice/advice.h"

#include "core/advice/advice_parts.h"
#include "core/advice/layer_noise.h"
#include "core/advice/verdicts.h"
#include "core/advice/whole_model.h"
#include "core/analysis/layer_map.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/kernel_limits.h"
#include "core/network/layer_roles.h"
#include "core/network/source_layers.h"
#include "core/network/traced_calls.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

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

bool isWorthTrying(const Recipe& recipe, const Workload& workload, const Recipe& baseline) {
    return recipe == withScaleGroup(recipe, defaultScaleGroup) &&
           bitsOf(recipe.weight.element) < bitsOf(baseline.weight.element) &&
           librariesOffer(recipe, workload);
}

// Of several results of one case: one with a speed-up, then the latest import, then the quickest.
auto meritOf(const Row& row) {
    return std::tuple(row.speedup && row.speedup->measured, row.isImported(),
                      row.isImported() ? row.run->id : 0, -row.measuredSeconds().value_or(HUGE_VAL),
                      row.result->provider);
}

// A worker that lacks a kernel for packed weights says nothing of the servers that have one.
bool isEvidence(const Row& row) {
    const std::optional<Recipe>& recipe = row.workload.recipe;
    return row.result && row.status != Status::Cancelled &&
           !(row.status == Status::Unsupported && recipe && recipe->unpacksWeights());
}

// w4a8 promises the gains of both w4a16 and int8, but needs a kernel unlike either's. Until one has
// been timed, that promise must not outrank recipes that have been.
bool isGuesswork(const Row& row) {
    const Recipe& recipe = *row.workload.recipe;
    return recipe.unpacksWeights() && recipe.quantizesActivations() && !row.speedup->measured &&
           row.estimate && row.estimate->isOfAnotherRecipe;
}

// Where nothing else is listed, they are what the user asked about.
bool sparesHead(const std::vector<SourceLayer>& sources, const AdviceOptions& options) {
    return !options.includesHead && std::ranges::any_of(sources, [](const SourceLayer& source) {
        return roleOf(source.variants.front()) == LayerRole::Block;
    });
}

bool isFusedLayer(const SourceLayer& source) {
    return source.variants.front().rules().kind == OperationKind::Fused;
}

class Adviser {
public:
    Adviser(const ShapeList& model, const Device& device, const AdviceOptions& options,
            NoiseSource& noise, bool sparesHead)
        : m_model(model), m_device(std::make_shared<const Device>(device)), m_options(options),
          m_noise(noise), m_baseline(options.analysis.baselineOn(device)),
          m_named(namedQuantizedRecipes(model, options)), m_predictor(m_device, options.analysis),
          m_sparesHead(sparesHead) {
        for (const Row& row : options.measured) {
            if (!row.device || row.device->id != device.id || !isEvidence(row))
                continue;
            for (const Row** known : m_measured.slotsOf(byAnyProvider(row.workload))) {
                if (!*known || meritOf(row) > meritOf(**known))
                    *known = &row;
            }
        }
    }

    // A layer with no choice has its reason already; finish() gives the others theirs.
    LayerAdvice adviseLayer(const SourceLayer& source) {
        LayerAdvice layer{.step = source.step,
                          .weightCount = source.weightCount(),
                          .embeddingWeightCount = m_model.embeddingWeightCount,
                          .recipeGroup = source.recipeGroup,
                          .moduleTargets = moduleTargetsOf(source.variants.front(), source.place)};
        if (source.place) {
            layer.embeddingWeightCount =
                source.place->embeddingWeightCount.value_or(m_model.embeddingWeightCount);
            layer.cachedValueCount = source.place->cachedValueCount;
        }
        const std::vector<Workload> variants = variantsOf(source);
        layer.candidates.push_back({baselineRowAmong(variants)});
        // Such a row is a fixed part of every total, whatever its own gain.
        if (isFusedLayer(source))
            layer.candidates.front().row.speedup.reset();
        layer.why = whyNoChoice(source, layer.baseline().row);
        if (layer.why.empty())
            addCandidates(std::span(variants).subspan(1), layer);
        fillSeconds(layer);
        if (source.variants.front().isProduct())
            fillNoise(layer, source);
        return layer;
    }

    DeviceAdvice finish(std::vector<LayerAdvice> layers, const std::string& whyNoTotals) {
        DeviceAdvice advice{m_device, std::move(layers)};
        const RecipePlanner planner(advice.layers);
        const Picks best = planner.bestPerLayer();
        std::map<ModelStep, double> totals;
        const auto secondsOf = [](const LayerAdvice& layer) {
            return layer.baseline().seconds *
                   static_cast<double>(layer.baseline().row.workload.count);
        };
        for (const LayerAdvice& layer : advice.layers)
            totals[layer.step] += secondsOf(layer);
        for (std::size_t index = 0; index < best.size(); ++index) {
            LayerAdvice& layer = advice.layers[index];
            layer.bestIndex = best[index];
            if (layer.why.empty())
                layer.why = whyChosen(layer, m_options.minSqnrDb);
            if (whyNoTotals.empty() && secondsOf(layer) > 0)
                layer.share = secondsOf(layer) / totals[layer.step];
        }
        if (whyNoTotals.empty())
            advice.totals = totalsOf(advice, planner);
        if (advice.totals.empty())
            advice.whyNoTotals = whyNoTotals.empty()
                                     ? "There are none, since a layer has no estimate here."
                                     : whyNoTotals;
        advice.freeWins = freeWinsOf(advice, m_predictor);
        advice.unrankedRecipes = m_unranked;
        for (const Recipe& recipe : m_named) {
            if (m_obstacles.contains(recipe.label()) && !m_usable.contains(recipe.label()))
                addOnce(advice.refusals, m_obstacles.at(recipe.label()));
        }
        return advice;
    }

private:
    Workload resolvedHere(Workload workload) const {
        return resolvedOn(std::move(workload), m_baseline, m_device.get());
    }

    // Resolved, and the baseline first.
    std::vector<Workload> variantsOf(const SourceLayer& source) const {
        const Workload first = byAnyProvider(source.variants.front());
        if (!first.isProduct())
            return {resolvedHere(first)};
        std::vector<Workload> variants = {baselineOf(first, m_baseline)};
        if (!source.hasWeights())
            return variants;
        for (const Workload& given : source.variants) {
            if (Workload variant = resolvedHere(byAnyProvider(given));
                std::ranges::count(variants, variant) == 0)
                variants.push_back(std::move(variant));
        }
        for (const Recipe& recipe : allRecipeVariants()) {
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
            variants.push_back(resolvedHere(std::move(variant)));
        }
        return variants;
    }

    std::optional<Row> measuredRowOf(const Workload& workload) const {
        const Row* const* measured = m_measured.find(workload);
        if (!measured)
            return std::nullopt;
        Row row = **measured;
        row.workload.name = workload.name;
        row.workload.count = workload.count;
        return row;
    }

    Row usableRowOf(const Workload& workload) {
        std::optional<Row> measured = measuredRowOf(workload);
        return measured && measured->cleanSeconds() ? std::move(*measured)
                                                    : m_predictor.predict(workload);
    }

    // A device may emulate a baseline that it has no peak for. Then only a time vouches for it, and
    // that may have been taken just for another recipe's speed-up.
    Row baselineRowAmong(const std::vector<Workload>& variants) {
        Row baseline = usableRowOf(variants.front());
        for (std::size_t index = 1; baseline.status != Status::Ok && index < variants.size();
             ++index) {
            if (const auto timed = measuredRowOf(variants[index]); timed && timed->baselineResult) {
                baseline = baselineRowOf(*timed);
                baseline.status = Status::Ok;
                baseline.message.clear();
            }
        }
        return baseline;
    }

    std::string whyNoChoice(const SourceLayer& source, const Row& baseline) const {
        if (baseline.status != Status::Ok)
            return baseline.message + ".";
        if (isTracedBatchProduct(baseline.workload))
            return "A trace does not tell whether a batched product has weights, and those in "
                   "attention have none.";
        if (isFusedLayer(source) && baseline.workload.hasBaseline())
            return "It is counted unchanged. `rafter predict` tells whether quantizing it pays.";
        if (!source.hasWeights())
            return "It has no weights to quantize beforehand.";
        if (const LayerRole role = roleOf(baseline.workload);
            m_sparesHead && role != LayerRole::Block)
            return fmt::format("Quantizers leave the {} as it is.", nameOf(role));
        return m_options.stack ? whyStackSkips(*m_options.stack, baseline.workload, source.place)
                               : "";
    }

    // A time shows that the kernel takes the shape. Without one, it must be padded to suit it.
    Candidate candidateOf(const Workload& workload) {
        std::optional<Row> measured = measuredRowOf(workload);
        const std::optional<Padding> padding = paddingToRun(workload, *m_device);
        if (measured && !(padding && measured->status == Status::Unsupported))
            return {std::move(*measured)};
        return {.row = paddedToRun(m_predictor.predict(workload)),
                .padding = padding ? padding->text : ""};
    }

    void addCandidates(std::span<const Workload> variants, LayerAdvice& layer) {
        std::string obstacle;
        bool ranQuantized = false;
        for (const Workload& variant : variants) {
            if (const std::string why =
                    m_options.stack ? whyStackLacks(*m_options.stack, variant, *m_device) : "";
                !why.empty()) {
                m_obstacles.emplace(variant.recipe->label(), why);
                if (obstacle.empty() && !m_named.empty())
                    obstacle = why;
                continue;
            }
            Candidate candidate = candidateOf(variant);
            const Row& row = candidate.row;
            const std::string recipe = variant.recipe->label();
            ranQuantized = ranQuantized || (row.measuredSeconds() && variant.recipe->isQuantized());
            if (row.status == Status::Ok && row.speedup && m_named.empty() && isGuesswork(row)) {
                addOnce(m_unranked, recipe);
            } else if (row.status == Status::Ok && row.speedup) {
                m_usable.insert(recipe);
                layer.candidates.push_back(std::move(candidate));
            } else if (const std::string why = obstacleOf(row); !why.empty()) {
                m_obstacles.emplace(recipe, why);
                if (obstacle.empty() && (row.result || !m_named.empty()))
                    obstacle = why;
            }
        }
        // Once another tool has timed a choice, Rafter's estimates are of other kernels than its.
        const auto isEstimated = [](const Candidate& one) { return !one.row.result; };
        const auto choices =
            std::ranges::subrange(layer.candidates.begin() + 1, layer.candidates.end());
        if ((m_options.stack || (m_model.isImported && m_named.empty())) &&
            (ranQuantized || !std::ranges::all_of(choices, isEstimated)))
            layer.candidates.erase(std::ranges::remove_if(choices, isEstimated).begin(),
                                   choices.end());
        if (layer.candidates.size() == 1)
            layer.why =
                obstacle.empty() ? "No other recipe has an estimate on this device." : obstacle;
    }

    static std::string obstacleOf(const Row& row) {
        const std::string recipe = row.workload.recipe->label();
        if (row.status != Status::Ok) {
            const std::string remedy = weightOnlyRemedy(row.workload, *row.device);
            return fmt::format("{} {}: {}.{}{}", recipe,
                               isBroken(row.status) ? "broke" : "does not run", row.message,
                               remedy.empty() ? "" : " ", remedy);
        }
        if (!row.measuredSeconds())
            return {};
        return row.isDisturbed()
                   ? fmt::format("{} has only a disturbed time.", recipe)
                   : fmt::format("{} has a time, but no clean one of {} to hold it against.",
                                 recipe, row.baseline().name);
    }

    static void fillSeconds(LayerAdvice& layer) {
        std::optional<double> measured;
        for (const Candidate& candidate : layer.candidates) {
            if (const auto& speedup = candidate.row.speedup; speedup && speedup->measured)
                measured = std::min(speedup->baselineSeconds, measured.value_or(HUGE_VAL));
        }
        Candidate& baseline = layer.candidates.front();
        for (const Candidate& candidate : layer.candidates) {
            if (const auto& used = candidate.row.baselineResult;
                used && used->isOnlyBaseline && !baseline.row.result)
                baseline.row = baselineRowOf(candidate.row);
        }
        baseline.seconds = measured.value_or(baselineSecondsInModel(baseline.row));
        for (Candidate& candidate : std::span(layer.candidates).subspan(1))
            candidate.seconds = secondsInModel(candidate.row, baseline.seconds);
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

    const ShapeList& m_model;
    std::shared_ptr<const Device> m_device;
    const AdviceOptions& m_options;
    NoiseSource& m_noise;
    const Recipe& m_baseline;
    std::vector<Recipe> m_named;
    RowPredictor m_predictor;
    bool m_sparesHead;
    LayerMap<const Row*> m_measured;
    std::map<std::string, std::string> m_obstacles; // by recipe, the first that it met
    std::set<std::string> m_usable;
    Names m_unranked;
};

} // namespace

Advice advise(const ShapeList& model, const std::vector<Device>& devices,
              const AdviceOptions& options, const Progress& progress) {
    Advice advice;
    const auto [sources, whyNoTotals] = sourceLayersOf(model);
    if (std::ranges::all_of(sources, isFusedLayer) || devices.empty())
        return advice;
    Names spared;
    if (sparesHead(sources, options)) {
        for (const SourceLayer& source : sources) {
            if (const LayerRole role = roleOf(source.variants.front()); role != LayerRole::Block)
                addOnce(spared, nameOf(role));
        }
    }
    NoiseSource noise(model.modelFolder);
    double done = 0;
    for (const Device& device : devices) {
        Adviser adviser(model, device, options, noise, !spared.empty());
        std::vector<LayerAdvice> layers;
        for (const SourceLayer& source : sources) {
            if (progress)
                progress(done++ / static_cast<double>(sources.size() * devices.size()));
            layers.push_back(adviser.adviseLayer(source));
        }
        advice.devices.push_back(adviser.finish(std::move(layers), whyNoTotals));
        addWholeModelSpeedups(model, sources, options.analysis, advice.devices.back());
    }
    advice.notes = noise.notes();
    addRemarks(advice, model, options, spared);
    return advice;
}

} // namespace rafter
