#pragma once

#include "core/io/read/hugging_face/model_families.h"
#include "core/io/read/source.h"
#include "core/network/served_model.h"
#include "core/workload/words.h"

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <memory>

namespace rafter {

// The text model's part of a Hugging Face config. A key that is left out takes its family's
// default, and one that is null has no value. A bad value is an InputError that names its key.
//
// A parameter called `keys` holds alternatives, separated by spaces, and the first that has a value
// counts. "outer.inner" names a member of an object.
class ModelConfig {
public:
    ModelConfig(std::string_view text, const std::string& sourceName);
    ~ModelConfig();

    Architecture architecture() const { return m_family->architecture; }
    bool isDecoder() const; // whether the model is a stack of causal blocks and nothing else
    const std::string& modelType() const { return m_modelType; }
    const std::string& className() const { return m_className; } // such as "BertForMaskedLM"

    std::int64_t size(std::string_view keys) const;
    std::int64_t sizeOr(std::string_view keys, std::int64_t fallback) const; // may be 0
    std::int64_t layerSizeOr(std::int64_t layer, std::string_view key, std::int64_t fallback) const;
    std::array<std::int64_t, 2> heightAndWidth(std::string_view key) const;
    double ratioOr(std::string_view key, double fallback) const;
    bool flag(std::string_view key, bool fallback = false) const;
    std::string text(std::string_view key) const; // in lower case, and empty if it has no value

    std::int64_t
    layerCount(std::string_view keys = "num_hidden_layers n_layer n_layers num_layers") const;
    // Returns the layer's entry in a list, or its letter in a pattern, as lower-case text. The text
    // is empty if the config has no such key.
    std::string layerEntry(std::string_view keys, std::int64_t layer) const;
    std::optional<bool> listsLayer(std::string_view key, std::int64_t layer) const;
    std::int64_t labelCount() const;
    CheckpointQuantization quantization() const;

    // The notes say what was left out or assumed so far, so ask for them last.
    std::vector<std::string> notes() const;

private:
    const nlohmann::json* find(std::string_view key) const;

    std::unique_ptr<nlohmann::json> m_document;
    const nlohmann::json* m_text = nullptr;
    std::vector<const nlohmann::json*> m_nesting; // from the document down to m_text
    const ModelFamily* m_family = nullptr;
    std::string m_modelType;
    std::string m_className;
    std::vector<Word> m_fixed;
    std::vector<Word> m_defaults;
    mutable std::vector<Word> m_defaultsUsed;
};

// Reads a config.json. ModelOpt keeps a checkpoint's quantization in a file beside it, which
// becomes the text's quantization_config, so that a session that stores the text keeps it too.
std::string readConfigWithQuantization(const Source& config);

} // namespace rafter
