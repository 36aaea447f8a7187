#include "core/network/source_layers.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/network/layer_roles.h"
#include "core/network/traced_calls.h"
#include "core/workload/geometry.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace rafter {
namespace {

Workload withoutRecipe(const Workload& workload) {
    return workload.isProduct() ? baselineOf(byAnyProvider(workload), recipeNamed("bf16"))
                                : workload;
}

std::vector<SourceLayer> layersOfWorkloads(const ShapeList& model) {
    std::vector<SourceLayer> layers;
    std::map<std::pair<ModelStep, std::string>, int> uses;
    std::map<std::tuple<ModelStep, std::string, int>, std::size_t> places;
    for (std::size_t index = 0; index < model.workloads.size(); ++index) {
        const Workload& workload = model.workloads[index];
        const ModelLayer* place = index < model.layers.size() ? model.layers[index].get() : nullptr;
        const ModelStep step = place ? ModelStep{place->tokens, place->setting} : ModelStep();
        // The very same workload again is another layer, and no other way to run this one.
        const int use = ++uses[{step, toWords(workload)}];
        const auto [known, isNew] =
            places.try_emplace({step, toWords(withoutRecipe(workload)), use}, layers.size());
        if (isNew)
            layers.push_back({{workload}, place, step});
        else
            layers[known->second].variants.push_back(workload);
    }
    return layers;
}

// The identity is equal for the forms of one layer. In a model the name decides it. Elsewhere the
// weights must agree too, and rows without a name must agree in all but their input.
std::string identityOf(const SourceLayer& layer) {
    Workload workload = withoutRecipe(layer.variants.front());
    if (layer.place)
        return workload.name;
    if (!workload.isProduct() || isTracedCall(workload))
        return toWords(workload);
    if (workload.pass == Pass::Training)
        workload.pass = Pass::Inference; // it includes that one, whereas the gradients add to it
    std::string identity;
    for (const Word& word : toWordLine(workload).words) {
        if (!isListed(word.key, "m batch split rows layout data seed") &&
            (workload.name.empty() ||
             !isListed(word.key, "size stride pad dilation bias act count")))
            identity += fmt::format("{}={} ", word.key, word.value);
    }
    return identity;
}

std::string recipeGroupOf(const SourceLayer& layer) {
    const Workload& workload = layer.variants.front();
    if (workload.name.empty())
        return {};
    if (layer.place && !layer.place->sharedWeightsName.empty())
        return layer.place->sharedWeightsName;
    if (std::optional<std::string> product = fusedProductOf(workload))
        return std::move(*product);
    if (layer.place && layer.place->captured)
        return layer.place->captured->weightsName;
    const std::string setting = " " + layer.step.setting;
    return layer.place && workload.name.ends_with(setting)
               ? workload.name.substr(0, workload.name.size() - setting.size())
               : identityOf(layer);
}

// Returns, for each form, its values of the words in which the forms differ.
std::vector<std::vector<Word>> differencesOf(const std::vector<SourceLayer*>& forms) {
    std::vector<std::vector<Word>> differences(forms.size());
    if (forms.size() == 1)
        return differences;
    std::vector<std::vector<Word>> lines;
    lines.reserve(forms.size());
    for (const SourceLayer* form : forms)
        lines.push_back(toWordLine(withoutRecipe(form->variants.front())).words);
    for (const WordInfo& info : wordsOf(forms.front()->variants.front().op())) {
        const auto valueIn = [&](const std::vector<Word>& line) {
            const Word* word = findWord(line, info.key);
            return word ? word->value : info.defaultValue;
        };
        const std::string first = valueIn(lines.front());
        if (std::ranges::all_of(lines, [&](const auto& line) { return valueIn(line) == first; }))
            continue;
        for (std::size_t index = 0; index < lines.size(); ++index)
            differences[index].push_back({info.key, valueIn(lines[index])});
    }
    return differences;
}

// A classifier's m follows the convolutions' batch, so the two count as one word.
std::string stepKeyOf(const std::vector<Word>& words) {
    std::string key;
    for (const Word& word : words)
        key += fmt::format("{}={} ", word.key == "m" ? "batch" : word.key.c_str(), word.value);
    return key;
}

std::string extendedSetting(std::string setting, const std::vector<Word>& words) {
    for (const Word& word : words)
        setting += fmt::format("{}{}={}", setting.empty() ? "" : " ", word.key, word.value);
    return setting;
}

// Divides the layers of one step by their forms. Returns why they have no totals, or "" if each
// layer has the same forms.
std::string divideIntoSteps(const std::vector<SourceLayer*>& layers) {
    std::map<std::string, std::size_t> indices;
    std::vector<std::vector<SourceLayer*>> groups;
    for (SourceLayer* layer : layers) {
        const std::size_t index = indices.emplace(identityOf(*layer), groups.size()).first->second;
        groups.resize(indices.size());
        groups[index].push_back(layer);
    }
    std::map<std::string, std::string> settings; // by stepKeyOf
    std::set<std::set<std::string>> formsOfGroups;
    std::string example;
    for (const std::vector<SourceLayer*>& group : groups) {
        const std::vector<std::vector<Word>> differences = differencesOf(group);
        std::set<std::string> forms;
        for (std::size_t index = 0; index < group.size(); ++index) {
            const std::string key = stepKeyOf(differences[index]);
            std::string& setting = group[index]->step.setting;
            setting =
                settings.emplace(key, extendedSetting(setting, differences[index])).first->second;
            forms.insert(key);
        }
        if (example.empty() && forms.size() > 1)
            example = fmt::format("{} is listed with several values of {}",
                                  elided(labelOf(group.front()->variants.front()), 60),
                                  differences.front().front().key);
        formsOfGroups.insert(std::move(forms));
    }
    if (formsOfGroups.size() == 1)
        return {};
    return fmt::format("There are none, since the rows are a sweep and not one run of a model: {}, "
                       "and other layers are not listed alike. Advise on one value at a time; or, "
                       "if these are different layers, name them differently.",
                       example);
}

} // namespace

bool SourceLayer::hasWeights() const {
    const Workload& workload = variants.front();
    return workload.isProduct() && !isTracedBatchProduct(workload) &&
           (!place || place->weightCount > 0);
}

std::optional<double> SourceLayer::weightCount() const {
    const Workload& workload = variants.front();
    if (place)
        return place->weightCount;
    if (isTracedCall(workload))
        return std::nullopt;
    if (!workload.isProduct() || workload.pass == Pass::Dgrad || workload.pass == Pass::Wgrad)
        return 0;
    const GemmView view = gemmView(workload);
    return static_cast<double>(view.batch * view.n * view.k) *
           static_cast<double>(workload.hasExperts() ? workload.gemm().groups : 1) *
           static_cast<double>(workload.count);
}

SourceLayers sourceLayersOf(const ShapeList& model) {
    SourceLayers source{layersOfWorkloads(model)};
    std::map<ModelStep, std::vector<SourceLayer*>> steps;
    for (SourceLayer& layer : source.layers) {
        layer.recipeGroup = recipeGroupOf(layer);
        steps[layer.step].push_back(&layer);
    }
    for (const auto& [step, layers] : steps) {
        if (std::string why = divideIntoSteps(layers); !why.empty())
            source.whyNoTotals = std::move(why);
    }
    return source;
}

} // namespace rafter
