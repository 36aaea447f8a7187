#include "core/base/text.h"
#include "core/io/read/hugging_face/model_words.h"
#include "core/io/read/model_rows.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/word_lists.h"
#include "core/workload/geometry.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

// Turns a config's layout into one row for each layer and step.
namespace rafter {
namespace {

// Layers of one name may differ in shape, as Gemma's local and global attention do.
void distinguishNames(std::vector<LayerSpec>& layers) {
    std::map<std::string, int> uses;
    for (const LayerSpec& layer : layers)
        ++uses[layer.name];
    for (LayerSpec& layer : layers) {
        if (uses[layer.name] < 2)
            continue;
        const AttendedKeys& keys = layer.keys;
        layer.name += !layer.isAttention()        ? fmt::format(" ({}×{})", layer.n, layer.k)
                      : keys.tokensPerSummary > 0 ? fmt::format(" ({}:1)", keys.tokensPerSummary)
                      : keys.window == 0          ? " (full)"
                      : keys.cachesBeyondWindow   ? " (sparse)"
                                                  : " (window)";
    }
}

Workload workloadOfLayer(const LayerSpec& layer, const ConfigStep& step) {
    Workload workload{.bias = layer.bias, .name = layer.name, .count = layer.count};
    const std::int64_t rows =
        checkedProduct(layer.fixedTokens > 0 ? layer.fixedTokens : step.tokens, layer.rowsPerToken);
    if (layer.conv) {
        workload.shape = *layer.conv;
        workload.conv().batch = step.sequences;
    } else if (layer.isAttention()) {
        const std::int64_t seen = layer.keys.seenAt(step.context);
        const bool isScores = layer.kind == LayerSpec::Kind::Scores;
        workload.gemm() = {checkedProduct(step.sequences, layer.groups), rows,
                           isScores ? seen : layer.n, isScores ? layer.k : seen};
    } else {
        const bool perToken = layer.kind == LayerSpec::Kind::PerToken;
        workload.gemm() = {layer.slices, checkedProduct(step.sequences, perToken ? rows : 1),
                           layer.n, layer.k, layer.groups};
    }
    if (!step.setting.empty())
        workload.name += " " + step.setting;
    if (workload.hasExperts() && !layer.isAttention()) {
        workload.gemm().split = Split::Routed;
        workload.gemm().groupsPerToken = layer.rowsPerToken;
    }
    return workload;
}

double weightCountOfLayer(const LayerSpec& layer) {
    auto weights = static_cast<double>(layer.count);
    for (const std::int64_t factor :
         {layer.conv ? layer.conv->outChannels : layer.n,
          layer.conv ? layer.conv->inChannels : layer.k, layer.groups, layer.slices})
        weights *= static_cast<double>(factor);
    if (layer.conv) {
        for (const ConvAxis& axis : layer.conv->axes)
            weights *= static_cast<double>(axis.kernel);
    }
    return weights;
}

ModelLayer modelLayerOf(const LayerSpec& layer, const ConfigStep& step, const ModelLayout& layout) {
    return {.tokens = step.tokens,
            .setting = step.setting,
            .weightCount = weightCountOfLayer(layer),
            .tensorPatterns = layer.tensorPatterns,
            .weightsTransposed = layer.weightsTransposed,
            .embeddingWeightCount = layout.embeddingWeightCount,
            .cachedValueCount =
                layer.keys.cachedValuesAt(step.context) * static_cast<double>(step.sequences),
            .stepSizes = StepSizes{step.layout.devices, step.sequences, step.context}};
}

ModelLayout layOutFamily(const ModelConfig& config, const LayoutWords& words) {
    switch (config.architecture()) {
    case Architecture::Bert:
    case Architecture::DistilBert:
        return layOutEncoder(config, words.devices);
    case Architecture::Vit:
        return layOutVision(config, words);
    case Architecture::T5:
        return layOutT5(config, words);
    case Architecture::Whisper:
        return layOutWhisper(config, words);
    default:
        return layOutDecoder(config, words.devices);
    }
}

ModelLayout layOutModel(const ModelConfig& config, const LayoutWords& words,
                        const std::string& sourceName) {
    try {
        ModelLayout layout = layOutFamily(config, words);
        distinguishNames(layout.layers);
        return layout;
    } catch (const WordError&) {
        throw;
    } catch (const InputError& error) {
        throw InputError(sourceName + ": " + error.what());
    }
}

class ConfigRows {
public:
    explicit ConfigRows(const std::string& sourceName) : m_sourceName(sourceName) {}

    void addStep(const ModelLayout& layout, const ConfigStep& step) {
        for (const LayerSpec& layer : layout.layers) {
            if (layer.isAttention() && step.context == 0)
                continue;
            const Workload workload = workloadOfLayer(layer, step);
            if (workload.hasExperts())
                m_tokensShareExperts |=
                    groupsWithRows(workload) < std::min(workload.gemm().groups, workload.gemm().m);
            m_rows.rows.push_back({toWordLine(workload), m_sourceName + ", " + layer.name});
            m_rows.layers.push_back(
                std::make_shared<ModelLayer>(modelLayerOf(layer, step, layout)));
        }
    }

    void expand(const std::vector<Word>& words, ShapeList& list) {
        if (m_tokensShareExperts && !findWord(words, "split")) {
            list.notes.emplace_back("Only the experts that the tokens are expected to reach are "
                                    "read. For as many as there can be, add split=even.");
        } else {
            for (SourceRow& row : m_rows.rows)
                removeWord(row.line.words, "split");
        }
        expandModelRows(m_rows, words, list);
    }

private:
    const std::string& m_sourceName;
    ModelRows m_rows;
    bool m_tokensShareExperts = false; // otherwise routing is the even split, which needs no word
};

std::string quantizationNote(const CheckpointQuantization& checkpoint) {
    return fmt::format(
        "The checkpoint is quantized ({}), which does not set the recipe: choose it with "
        "recipe={}.{}",
        checkpoint.method, checkpoint.recipe ? checkpoint.recipe->name : "",
        checkpoint.recipe && checkpoint.scope == Scope::Experts
            ? " In the checkpoint, that recipe is for the experts alone."
            : "");
}

} // namespace

ShapeList readModelConfig(const ShapesJob& job) {
    const Source source = configOf(job.source);
    const std::string text = readConfigWithQuantization(source);
    const ModelConfig config(text, source.name);
    std::vector<Word> words = job.words;
    const ModelWords modelWords(words);
    ShapeList list;
    ConfigRows rows(source.name);
    for (const LayoutWords& layoutWords : modelWords.layouts()) {
        const ModelLayout layout = layOutModel(config, layoutWords, source.name);
        if (config.isDecoder() && layout.generatesTokens())
            list.decoderConfig = text;
        list.embeddingWeightCount =
            std::max(list.embeddingWeightCount, layout.embeddingWeightCount);
        for (const ConfigStep& step : modelWords.stepsOf(layoutWords, layout, list.notes))
            rows.addStep(layout, step);
        for (const std::string& note : layout.notes)
            addOnce(list.notes, note);
    }
    rows.expand(words, list);
    for (const std::string& note : config.notes())
        list.notes.push_back(note);
    if (const CheckpointQuantization checkpoint = config.quantization();
        !checkpoint.method.empty() && !findWord(words, "recipe"))
        list.notes.push_back(quantizationNote(checkpoint));
    // Beside a config of another name, any weights may be another model's.
    if (source.path.filename() == "config.json")
        list.modelFolder = std::filesystem::absolute(source.path).parent_path();
    return list;
}

} // namespace rafter
