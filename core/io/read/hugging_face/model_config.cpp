#include "core/io/read/hugging_face/model_config.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/hugging_face/unknown_model.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/text/json_input.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

std::int64_t configSize(const nlohmann::json& value, std::string_view key) {
    const std::optional<std::int64_t> size =
        value.is_boolean() ? value.get<bool>() : wholeNumberOf(value);
    if (!size || *size < 0 || *size > std::int64_t{1} << 26)
        throw InputError(fmt::format("{} must be a whole number from 0 to 2^26, not {}.", key,
                                     elided(value.dump(), 40)));
    return *size;
}

} // namespace

ModelConfig::ModelConfig(std::string_view text, const std::string& sourceName)
    : m_document(std::make_unique<nlohmann::json>(parseJson(text, sourceName))),
      m_text(m_document.get()), m_nesting{m_text} {
    for (const char* key : {"thinker_config", "text_config", "llm_config", "language_config"}) {
        if (const nlohmann::json* nested = memberOf(*m_text, key); nested && nested->is_object())
            m_text = m_nesting.emplace_back(nested);
    }
    m_modelType = lowerCase(trimmed(textOf(*m_text, "model_type")));
    if (m_modelType.empty() && m_text != m_document.get() &&
        !textOf(*m_document, "model_type").empty())
        m_modelType = textOf(*m_document, "model_type") + "_text";
    m_family = findModelFamily(m_modelType);
    if (!m_family)
        failOnUnknownModel(*m_document, m_modelType, sourceName);
    m_fixed = splitWords(m_family->fixed).words;
    m_defaults = splitWords(m_family->defaults).words;
    if (m_text != m_document.get())
        addMissingWords(m_defaults, splitWords(m_family->nestedDefaults).words);
    const nlohmann::json* classes = memberOf(*m_document, "architectures");
    if (classes && classes->is_array() && !classes->empty() && classes->front().is_string())
        m_className = classes->front().get<std::string>();
    // Such a model borrows its target's model_type, but not its layers.
    if ((m_text == m_document.get() && containsAny(lowerCase(m_className), {"eagle", "medusa"})) ||
        find("draft_vocab_size"))
        throw InputError(fmt::format("{} is a draft model for speculative decoding, whose layers "
                                     "are not those of {}, and Rafter does not guess at layers. {}",
                                     sourceName, m_modelType, howToCapture()));
}

ModelConfig::~ModelConfig() = default;

const nlohmann::json* ModelConfig::find(std::string_view key) const {
    const std::size_t dot = key.find('.');
    const nlohmann::json* value = memberOf(*m_text, key.substr(0, dot));
    return value && dot != key.npos ? memberOf(*value, key.substr(dot + 1)) : value;
}

bool ModelConfig::isDecoder() const {
    using enum Architecture;
    constexpr std::array others = {Bert, DistilBert, Vit, T5, Whisper};
    return std::ranges::count(others, architecture()) == 0;
}

std::int64_t ModelConfig::sizeOr(std::string_view keys, std::int64_t fallback) const {
    const std::vector<std::string_view> names = splitText(keys, ' ');
    for (const std::string_view key : names) {
        if (const Word* fixed = findWord(m_fixed, key))
            return parseInteger(fixed->value).value_or(fallback);
        if (const nlohmann::json* value = find(key))
            return configSize(*value, key);
    }
    const Word* word = nullptr;
    for (const std::string_view key : names)
        word = word ? word : findWord(m_defaults, key);
    if (!word || m_text->contains(word->key))
        return fallback;
    if (containsAny(word->key,
                    {"size", "head", "layers", "experts", "rank", "dim", "groups", "hc_mult",
                     "d_kv", "d_ff", "d_model", "channels", "bins", "register"}))
        addMissingWords(m_defaultsUsed, {*word});
    return parseInteger(word->value).value();
}

std::int64_t ModelConfig::size(std::string_view keys) const {
    const std::int64_t value = sizeOr(keys, -1);
    if (value < 1)
        throw InputError(fmt::format("{} {}.", keys.substr(0, keys.find(' ')),
                                     value < 0 ? "is missing" : "must be at least 1"));
    return value;
}

std::array<std::int64_t, 2> ModelConfig::heightAndWidth(std::string_view key) const {
    const nlohmann::json* pair = find(key);
    if (!pair || !pair->is_array())
        return {size(key), size(key)};
    if (pair->size() != 2 || configSize(pair->front(), key) < 1 ||
        configSize(pair->back(), key) < 1)
        throw InputError(fmt::format("{} must be one size or two, each at least 1, not {}.", key,
                                     elided(pair->dump(), 40)));
    return {configSize(pair->front(), key), configSize(pair->back(), key)};
}

double ModelConfig::ratioOr(std::string_view key, double fallback) const {
    const nlohmann::json* value = find(key);
    if (!value)
        return fallback;
    const double ratio =
        value->is_number() ? value->get<double>() : parseNumber(textOf(*m_text, key)).value_or(0);
    if (!std::isfinite(ratio) || ratio <= 0 || ratio > 1024)
        throw InputError(fmt::format("{} must be a number above 0 and up to 1024, not {}.", key,
                                     elided(value->dump(), 40)));
    return ratio;
}

std::string ModelConfig::text(std::string_view key) const {
    const nlohmann::json* value = find(key);
    if (value && !value->is_string())
        throw InputError(fmt::format("{} must be text, not {}.", key, elided(value->dump(), 40)));
    const Word* fallback = findWord(m_defaults, key);
    return lowerCase(trimmed(value ? value->get<std::string>() : fallback ? fallback->value : ""));
}

std::int64_t ModelConfig::layerCount(std::string_view keys) const {
    std::int64_t count = 0;
    if (architecture() == Architecture::NemotronH) {
        const nlohmann::json* list = find("layers_block_type");
        list = list ? list : find("layer_types");
        count = list ? std::ssize(*list) : std::ssize(text("hybrid_override_pattern"));
        if (count == 0)
            throw InputError("The config lists no layers in layers_block_type or "
                             "hybrid_override_pattern.");
    } else {
        count = size(keys);
    }
    limit::require(count, limit::modelLayers, "layers", "The model");
    return count;
}

std::int64_t ModelConfig::layerSizeOr(std::int64_t layer, std::string_view key,
                                      std::int64_t fallback) const {
    const nlohmann::json* layers = find("per_layer_config");
    if (!layers || !layers->is_object())
        return fallback;
    for (const auto& [index, overrides] : layers->items()) {
        if (const nlohmann::json* value = memberOf(overrides, key);
            value && parseInteger(index) == layer)
            return configSize(*value, key);
    }
    return fallback;
}

bool ModelConfig::flag(std::string_view key, bool fallback) const {
    if (const nlohmann::json* outer = memberOf(*m_document, key);
        outer && !find(key) && !findWord(m_fixed, key))
        return configSize(*outer, key) != 0;
    return sizeOr(key, fallback ? 1 : 0) != 0;
}

std::string ModelConfig::layerEntry(std::string_view keys, std::int64_t layer) const {
    for (const std::string_view key : splitText(keys, ' ')) {
        const nlohmann::json* list = find(key);
        if (!list)
            continue;
        if (key.ends_with("_pattern") && list->is_string()) {
            if (const std::string letters = text(key); layer < std::ssize(letters))
                return letters.substr(layer, 1);
        } else if (list->is_array() && layer < std::ssize(*list)) {
            const nlohmann::json& entry = (*list)[layer];
            if (entry.is_boolean() || wholeNumberOf(entry))
                return std::to_string(configSize(entry, key));
            if (entry.is_string() && !trimmed(entry.get<std::string>()).empty())
                return lowerCase(trimmed(entry.get<std::string>()));
        }
        throw InputError(fmt::format(
            "{} must name a type for each layer, but has none for layer {}.", key, layer));
    }
    return {};
}

std::optional<bool> ModelConfig::listsLayer(std::string_view key, std::int64_t layer) const {
    const nlohmann::json* list = find(key);
    if (!list || !list->is_array())
        return std::nullopt;
    return std::any_of(list->begin(), list->end(),
                       [&](const nlohmann::json& entry) { return wholeNumberOf(entry) == layer; });
}

std::int64_t ModelConfig::labelCount() const {
    const nlohmann::json* labels = memberOf(*m_document, "id2label");
    return labels && !labels->empty() ? std::ssize(*labels) : sizeOr("num_labels", 2);
}

std::vector<std::string> ModelConfig::notes() const {
    std::vector<std::string> notes;
    Names used;
    for (const Word& word : m_defaultsUsed)
        used.push_back(word.key + "=" + word.value);
    if (!used.empty())
        notes.push_back(fmt::format(
            "The config leaves out some sizes, so those of {} in transformers apply: {}.",
            m_modelType, joinText(used, " ")));
    if (memberOf(*m_document, "vision_config") || memberOf(*m_document, "audio_config") ||
        m_text != m_document.get())
        notes.emplace_back("Only the text model is listed, without any vision or audio tower.");
    for (const char* key : {"num_nextn_predict_layers", "num_mtp_layers", "num_mtp_modules"}) {
        if (find(key) && wholeNumberOf(*find(key)) > 0)
            addOnce(notes, "The layers for multi-token prediction are left out.");
    }
    if (flag("add_cross_attention") && architecture() != Architecture::T5 &&
        architecture() != Architecture::Whisper)
        notes.emplace_back("Cross-attention is left out, since its sizes depend on an encoder that "
                           "the config does not describe.");
    return notes;
}

} // namespace rafter
