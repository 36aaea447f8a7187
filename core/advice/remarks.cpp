#include "core/advice/advice_parts.h"

#include "core/advice/plan.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/network/traced_calls.h"

#include <fmt/format.h>

#include <algorithm>

// What advice says of itself: what it leaves out, and how far it can be trusted.
namespace rafter {
namespace {

bool isLanguageModel(const ShapeList& model) {
    return std::ranges::any_of(model.layers,
                               [](const auto& layer) { return layer && layer->tokens > 0; });
}

bool hasAttention(const ShapeList& model) {
    return std::ranges::any_of(model.layers,
                               [](const auto& layer) { return layer && layer->weightCount == 0; });
}

bool hasCache(const ShapeList& model) {
    return std::ranges::any_of(
        model.layers, [](const auto& layer) { return layer && layer->cachedValueCount > 0; });
}

std::string whatTotalsLeaveOut(const ShapeList& model) {
    const bool isCapture = std::ranges::any_of(
        model.layers, [](const auto& layer) { return layer && layer->captured; });
    const char* steps = isCapture ? "attention's products, normalization, activations, pooling"
                        : !isLanguageModel(model) ? "normalization, activations, pooling"
                        : hasAttention(model)
                            ? "softmax, normalization, activations, sampling"
                            : "attention (add context=N), normalization, activations, sampling";
    if (std::ranges::any_of(model.workloads, isTracedCall))
        return "Totals add up every traced call of the listed layers, and leave out other kernels, "
               "copies and idle time. A trace does not tell which calls share their weights, so "
               "their size is unknown: for that, advise on the model's config.json or ONNX file.";
    return fmt::format(
        "Totals add up the listed layers alone, so a whole step takes longer and gains "
        "less. They leave out {}, communication and the host's time between kernels. "
        "Memory counts weights and their scales{}, and leaves out activations and workspaces.",
        steps, hasCache(model) ? ", and the KV cache" : "");
}

Names warningsOf(const ShapeList& model, const Advice& advice, const AdviceOptions& options,
                 const Names& spared) {
    Names warnings;
    if (options.stack)
        warnings.push_back(stackEvidenceLine(advice, *options.stack));
    if (const auto disturbed = std::ranges::count_if(options.measured, &Row::isDisturbed);
        disturbed > 0)
        warnings.push_back(fmt::format(
            "{} left out as disturbed by other programs. Measure again when the machine is idle.",
            countOf(disturbed, "time")));
    const auto isRaised = [](const DeviceAdvice& device) {
        return std::ranges::any_of(device.totals, [](const RecipeTotal& total) {
            return total.measured && total.seconds <= total.boundSeconds * (1 + 1e-9);
        });
    };
    if (std::ranges::any_of(advice.devices, isRaised))
        warnings.emplace_back(
            "Some times add up to less than their bound, so their total was raised to it. Check "
            "their device and unit, and whether the cache was warm.");
    const bool quantizes = std::ranges::any_of(advice.devices, [](const DeviceAdvice& device) {
        return !std::ranges::all_of(device.layers, &LayerAdvice::leaveAlone);
    });
    if (quantizes && !options.minSqnrDb)
        warnings.emplace_back("Accuracy played no part in the choice. Set a minimum SQNR, and "
                              "evaluate the quantized model.");
    if (!spared.empty())
        warnings.push_back(
            fmt::format("Like common quantizers, this advice leaves the {} unquantized.",
                        joinText(spared, " and the ")));
    if (isLanguageModel(model) && !hasAttention(model))
        warnings.emplace_back("In the layers' totals, attention and the KV cache are not counted. "
                              "To count them, add context=N.");
    return warnings;
}

Names weightOnlyFormsTried(const DeviceAdvice& advice, Precision lacking) {
    Names forms;
    for (const Recipe& recipe : allRecipes()) {
        const Recipe* form = weightOnlyFormOf(recipe);
        const auto wasTried = [&](const LayerAdvice& layer) {
            return std::ranges::any_of(layer.candidates, [&](const Candidate& candidate) {
                return candidate.row.workload.recipe == *form;
            });
        };
        if (form && recipe.arithmetic == lacking && !hasPrecision(*advice.device, lacking) &&
            std::ranges::any_of(advice.layers, wasTried))
            addOnce(forms, form->name);
    }
    return forms;
}

// People rule out a checkpoint in fp8 or fp4 because of their hardware, which they need not.
void addRecipeWarnings(Advice& advice) {
    for (const Precision precision : {Precision::Fp8, Precision::Fp4}) {
        Names devices;
        Names forms;
        for (const DeviceAdvice& device : advice.devices) {
            for (const std::string& form : weightOnlyFormsTried(device, precision)) {
                addOnce(devices, device.device->id);
                addOnce(forms, form);
            }
        }
        if (!forms.empty())
            advice.warnings.push_back(fmt::format(
                "Without {0} arithmetic, {1} can still run {0} weights, as {2}.", nameOf(precision),
                joinText(devices, " and "), joinText(forms, " or ")));
    }
    for (const DeviceAdvice& device : advice.devices) {
        for (const std::string& recipe : device.unrankedRecipes)
            addOnce(advice.warnings, fmt::format("{0} is left out where no kernel of it has been "
                                                 "timed. For its estimate, add recipe={0}.",
                                                 recipe));
    }
}

} // namespace

void addRemarks(Advice& advice, const ShapeList& model, const AdviceOptions& options,
                const Names& sparedLayers) {
    advice.warnings = warningsOf(model, advice, options, sparedLayers);
    advice.notes.insert(advice.notes.begin(), whatTotalsLeaveOut(model));
    addRecipeWarnings(advice);
    if (options.includesHead && isLanguageModel(model))
        advice.notes.emplace_back(
            "Where the head shares its weights with the embeddings, those are quantized too.");
}

} // namespace rafter
