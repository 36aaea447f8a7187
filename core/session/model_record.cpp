#include "core/session/model_record.h"

#include "core/base/json.h"
#include "core/base/units.h"
#include "core/session/session.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include "core/workload/geometry.h"
#include <map>
#include <set>

namespace rafter {
namespace {

constexpr std::string_view modelKeyPrefix = "model:";

// A layer stays the same layer in another recipe.
std::string wordsOfLayer(Workload workload) {
    workload.recipe.reset();
    return toWords(workload);
}

// The samples are large, so a session keeps what they give in each recipe.
nlohmann::json capturedJson(Workload workload, const CapturedLayer& layer) {
    nlohmann::json object = {{"weights_name", layer.weightsName}};
    if (layer.linearModule)
        object["linear_module"] = *layer.linearModule;
    for (const Recipe& recipe : allRecipeVariants()) {
        workload.recipe = recipe;
        if (const auto decibels = layer.sqnrDb ? layer.sqnrDb(workload) : std::nullopt)
            object["sqnr_db"][recipe.label()] = *decibels;
    }
    return object;
}

CapturedLayer capturedFromJson(const nlohmann::json& object) {
    CapturedLayer layer{fieldOr<std::string>(object, "weights_name"),
                        optionalField<std::string>(object, "linear_module")};
    if (const auto figures = optionalField<std::map<std::string, double>>(object, "sqnr_db")) {
        layer.sqnrDb = [byRecipe = *figures](const Workload& workload) {
            const auto found = byRecipe.find(workload.recipe->label());
            return found == byRecipe.end() ? std::nullopt : std::optional(found->second);
        };
    }
    return layer;
}

nlohmann::json layerJson(const Workload& workload, const ModelLayer& layer) {
    nlohmann::json object = {
        {"words", wordsOfLayer(workload)}, {"tokens", layer.tokens},
        {"setting", layer.setting},        {"weights", layer.weightCount},
        {"tensors", layer.tensorPatterns}, {"transposed", layer.weightsTransposed},
        {"cached", layer.cachedValueCount}};
    if (layer.embeddingWeightCount)
        object["embedding_weights"] = *layer.embeddingWeightCount;
    if (!layer.sharedWeightsName.empty())
        object["shared_weights"] = layer.sharedWeightsName;
    if (layer.captured)
        object["captured"] = capturedJson(workload, *layer.captured);
    if (const std::optional<StepSizes>& sizes = layer.stepSizes)
        object["step"] = {sizes->devices, sizes->sequences, sizes->context};
    return object;
}

std::shared_ptr<const ModelLayer> layerFromJson(const nlohmann::json& object,
                                                const Workload& workload) {
    ModelLayer layer{
        fieldOr<std::int64_t>(object, "tokens"), fieldOr<std::string>(object, "setting"),
        fieldOr<double>(object, "weights"),      fieldOr<Names>(object, "tensors"),
        fieldOr<bool>(object, "transposed"),     optionalField<double>(object, "embedding_weights"),
        fieldOr<double>(object, "cached")};
    layer.sharedWeightsName = fieldOr<std::string>(object, "shared_weights");
    if (const nlohmann::json* captured = findField(object, "captured"))
        layer.captured = capturedFromJson(*captured);
    if (const auto sizes = optionalField<std::array<std::int64_t, 3>>(object, "step"))
        layer.stepSizes = {(*sizes)[0], (*sizes)[1], (*sizes)[2]};
    // Older records lack the cache, which is what attention's products read in place of weights.
    if (!object.contains("cached") && layer.tokens > 0 && layer.weightCount == 0 &&
        workload.isProduct()) {
        const GemmView view = gemmView(workload);
        layer.cachedValueCount =
            static_cast<double>(view.batch * view.n * view.k) * static_cast<double>(workload.count);
    }
    return std::make_shared<ModelLayer>(std::move(layer));
}

} // namespace

std::string modelSetting(const std::string& name) {
    return std::string(modelKeyPrefix) + name;
}

void recordModel(Session& session, const ShapeList& model) {
    if (model.layers.empty())
        return;
    nlohmann::json layers = nlohmann::json::array();
    std::set<std::pair<const ModelLayer*, std::string>> seen;
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const std::string words = wordsOfLayer(model.workloads[index]);
        if (seen.emplace(model.layers[index].get(), words).second)
            layers.push_back(layerJson(model.workloads[index], *model.layers[index]));
    }
    const std::string folder =
        model.modelFolder.empty() ? "" : std::filesystem::absolute(model.modelFolder).string();
    session.setSetting(modelSetting(model.name),
                       dumpJson({{"layers", layers},
                                 {"embedding_weights", model.embeddingWeightCount},
                                 {"folder", folder},
                                 {"config", model.decoderConfig}}));
}

Names recordedModels(const SessionData& session) {
    Names names;
    for (const auto& [key, value] : session.settings) {
        if (key.starts_with(modelKeyPrefix) && !value.empty())
            names.push_back(key.substr(modelKeyPrefix.size()));
    }
    return names;
}

ShapeList recordedModel(const SessionData& session, const std::string& name) {
    ShapeList model;
    const auto stored = session.settings.find(modelSetting(name));
    if (name.empty() || stored == session.settings.end() || stored->second.empty()) {
        for (const Entry& entry : session.entries)
            model.workloads.push_back(entry.workload);
        return model;
    }
    std::map<std::string, std::map<std::string, const Workload*>> recipesOfLayer;
    for (const Entry& entry : session.entries) {
        const Workload& workload = entry.workload;
        recipesOfLayer[wordsOfLayer(workload)][workload.recipe ? workload.recipe->label() : ""] =
            &workload;
    }
    const nlohmann::json record = parseJson(stored->second);
    model.embeddingWeightCount = fieldOr<double>(record, "embedding_weights");
    model.modelFolder = fieldOr<std::string>(record, "folder");
    model.name = name;
    model.decoderConfig = fieldOr<std::string>(record, "config");
    std::size_t missing = 0;
    for (const nlohmann::json& object : arrayField(record, "layers")) {
        const auto& recipes = recipesOfLayer[fieldOr<std::string>(object, "words")];
        if (recipes.empty()) {
            ++missing;
            continue;
        }
        const auto layer = layerFromJson(object, *recipes.begin()->second);
        for (const auto& [recipe, workload] : recipes) {
            model.workloads.push_back(*workload);
            model.layers.push_back(layer);
        }
    }
    if (missing > 0)
        model.notes.push_back(
            fmt::format("The totals leave out {} of the model that you deleted or changed.",
                        countOf(missing, "layer")));
    return model;
}

std::vector<EntryLayer> recordedLayers(const SessionData& session, const std::string& name) {
    std::multimap<std::string, const Entry*> byWords;
    for (const Entry& entry : session.entries) {
        if (!entry.workload.name.empty())
            byWords.emplace(wordsOfLayer(entry.workload), &entry);
    }
    std::vector<EntryLayer> layers;
    const nlohmann::json record = parseJson(session.setting(modelSetting(name)));
    for (const nlohmann::json& object : arrayField(record, "layers")) {
        const auto [first, end] = byWords.equal_range(fieldOr<std::string>(object, "words"));
        const auto layer = first == end ? nullptr : layerFromJson(object, first->second->workload);
        for (auto match = first; match != end; ++match)
            layers.emplace_back(match->second->id, layer);
    }
    return layers;
}

std::string soleModelOf(const SessionData& session) {
    for (const std::string& name : recordedModels(session)) {
        if (recordedModel(session, name).workloads.size() == session.entries.size())
            return name;
    }
    return {};
}

} // namespace rafter
