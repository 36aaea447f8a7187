#include "core/io/read/hugging_face/unknown_model.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/hugging_face/model_families.h"
#include "core/io/read/text/json_input.h"
#include "core/workload/words.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace rafter {
namespace {

std::int64_t sizeHintIn(const nlohmann::json& config, const char* key, std::int64_t fallback) {
    const nlohmann::json* value = memberOf(config, key);
    return value ? wholeNumberOf(*value).value_or(fallback) : fallback;
}

// The config tells whether a model takes tokens or images, but not what any other input is like.
std::string exampleInputsOf(const nlohmann::json& config) {
    const std::string tokens = "torch.ones(1, 128, dtype=torch.long)";
    for (const char* key : {"num_mel_bins", "conv_dim", "input_feat_per_channel"}) {
        if (memberOf(config, key))
            return "example_input";
    }
    if (memberOf(config, "num_channels") || memberOf(config, "image_size"))
        return fmt::format("torch.rand(1, {0}, {1}, {1})", sizeHintIn(config, "num_channels", 3),
                           sizeHintIn(config, "image_size", 224));
    if (!memberOf(config, "vocab_size"))
        return "example_input";
    const nlohmann::json* hasEncoder = memberOf(config, "is_encoder_decoder");
    return hasEncoder && *hasEncoder == true ? fmt::format("{0}, decoder_input_ids={0}", tokens)
                                             : tokens;
}

std::string loadingLinesOf(const nlohmann::json& config, const std::string& sourceName) {
    const nlohmann::json* classes = memberOf(config, "architectures");
    std::string className =
        classes && classes->is_array() && !classes->empty() && classes->front().is_string()
            ? classes->front().get<std::string>()
            : "";
    // The line is meant to be pasted, so only a plain name from the file may enter it.
    const bool isPlainName =
        !className.empty() && className.size() < 80 && squashed(className) == lowerCase(className);
    if (!isPlainName || memberOf(config, "auto_map"))
        className = className.ends_with("CausalLM") ? "AutoModelForCausalLM" : "AutoModel";
    const std::filesystem::path path(sourceName);
    const std::string folder = path.filename() != "config.json" ? "MODEL_FOLDER"
                               : path.has_parent_path()         ? path.parent_path().string()
                                                                : ".";
    return fmt::format("  import rafter, torch, transformers\n"
                       "  model = transformers.{}.from_pretrained({})\n",
                       className, dumpJson(validUtf8(folder)));
}

} // namespace

std::string howToCapture(const std::string& loading, const std::string& inputs) {
    return fmt::format("Capture the model in Python, which lists the layers that it runs:\n\n"
                       "{}  rafter.capture(model, {}).save(\"model.capture\")\n\n"
                       "Then read model.capture in place of the config. An ONNX export or a "
                       "PyTorch profile serves too.",
                       loading, inputs);
}

void failOnUnknownModel(const nlohmann::json& config, const std::string& modelType,
                        const std::string& sourceName) {
    Names known;
    for (const ModelFamily& family : modelFamilies()) {
        for (const std::string_view name : splitText(family.modelTypes, ' '))
            known.emplace_back(name);
    }
    const std::string problem =
        modelType.empty() ? "names no model_type"
                          : fmt::format("has the model_type '{}', an unknown architecture",
                                        elided(modelType, 40));
    throw InputError(fmt::format(
        "{} {}, and Rafter does not guess at layers. {} The known types are {}.", sourceName,
        problem, howToCapture(loadingLinesOf(config, sourceName), exampleInputsOf(config)),
        joinText(known, ", ")));
}

} // namespace rafter
