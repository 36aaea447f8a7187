#include "app/gui/document/model_record.h"

#include "app/gui/common/text.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <set>

namespace rafter::gui {
namespace {

constexpr std::string_view modelKeyPrefix = "model:";

// A layer stays the same layer in another recipe.
std::string layerWords(Workload workload) {
    workload.recipe = nullptr;
    return toWords(workload);
}

QJsonObject layerJson(const std::string& words, const ModelLayer& layer) {
    return {{"words", toQt(words)},
            {"tokens", static_cast<qint64>(layer.tokens)},
            {"setting", toQt(layer.setting)},
            {"weights", layer.weightCount},
            {"tensors", QJsonArray::fromStringList(toQtList(layer.tensorPatterns))},
            {"transposed", layer.weightsTransposed}};
}

std::shared_ptr<const ModelLayer> layerFromJson(const QJsonObject& object) {
    ModelLayer layer{.tokens = object["tokens"].toInteger(),
                     .weightCount = object["weights"].toDouble(),
                     .weightsTransposed = object["transposed"].toBool()};
    layer.setting = object["setting"].toString().toStdString();
    for (const QJsonValueRef pattern : object["tensors"].toArray())
        layer.tensorPatterns.push_back(pattern.toString().toStdString());
    return std::make_shared<ModelLayer>(std::move(layer));
}

} // namespace

void recordModel(Session& session, const std::string& name, const ShapeList& model) {
    QJsonArray layers;
    std::set<std::pair<const ModelLayer*, std::string>> seen;
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const std::string words = layerWords(model.workloads[index]);
        if (seen.emplace(model.layers[index].get(), words).second)
            layers << layerJson(words, *model.layers[index]);
    }
    const QJsonObject record{
        {"layers", layers},
        {"embedding_weights", model.embeddingWeightCount},
        {"folder",
         pathText(model.modelFolder.empty() ? model.modelFolder : absolute(model.modelFolder))}};
    session.setSetting(std::string(modelKeyPrefix) + name,
                       QJsonDocument(record).toJson(QJsonDocument::Compact).toStdString());
}

QStringList recordedModels(const Snapshot& snapshot) {
    QStringList names;
    for (const auto& [key, value] : snapshot.data.settings) {
        if (key.starts_with(modelKeyPrefix))
            names << toQt(key.substr(modelKeyPrefix.size()));
    }
    return names;
}

ShapeList recordedModel(const Snapshot& snapshot, const std::string& name) {
    ShapeList model;
    if (name.empty()) {
        for (const Entry& entry : snapshot.data.entries)
            model.workloads.push_back(entry.workload);
        return model;
    }
    std::map<std::string, std::map<std::string, const Workload*>> recipesOfLayer;
    for (const Entry& entry : snapshot.data.entries) {
        const Workload& workload = entry.workload;
        recipesOfLayer[layerWords(workload)][workload.recipe ? workload.recipe->name : ""] =
            &workload;
    }
    const std::string text = snapshot.setting(std::string(modelKeyPrefix) + name);
    const QJsonObject record = QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
    model.embeddingWeightCount = record["embedding_weights"].toDouble();
    model.modelFolder = toPath(record["folder"].toString());
    std::size_t missing = 0;
    for (const QJsonValueRef value : record["layers"].toArray()) {
        const QJsonObject object = value.toObject();
        const auto& recipes = recipesOfLayer[object["words"].toString().toStdString()];
        missing += recipes.empty() ? 1 : 0;
        const std::shared_ptr<const ModelLayer> layer = layerFromJson(object);
        for (const auto& [recipe, workload] : recipes) {
            model.workloads.push_back(*workload);
            model.layers.push_back(layer);
        }
    }
    if (missing > 0) {
        model.notes.push_back("The totals leave out " + counted(missing, "layer").toStdString() +
                              " of the model that you deleted or changed.");
    }
    return model;
}

} // namespace rafter::gui
