#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/hugging_face/model_config.h"
#include "core/io/read/text/json_input.h"
#include "core/io/read/text/text_input.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

// The quantization_config of transformers, llm-compressor and ModelOpt.
namespace rafter {
namespace {

const nlohmann::json& partOf(const nlohmann::json& object, const char* key) {
    static const nlohmann::json absent;
    const nlohmann::json* part = memberOf(object, key);
    return part ? *part : absent;
}

std::int64_t wholeIn(const nlohmann::json& object, const char* key) {
    return wholeNumberOf(partOf(object, key)).value_or(0);
}

std::optional<Recipe> integerWeights(std::int64_t bits, std::int64_t group, bool int8Activations) {
    if (bits == 8)
        return recipeNamed(int8Activations ? "int8" : "w8a16");
    if (bits != 4)
        return std::nullopt;
    return fourBitIntegers(int8Activations, group);
}

std::optional<Recipe> recipeOfGroup(const nlohmann::json& group) {
    const nlohmann::json& weights = partOf(group, "weights");
    const bool castsInput = partOf(group, "input_activations").is_object();
    const std::int64_t bits = wholeIn(weights, "num_bits");
    const std::int64_t groupSize = wholeIn(weights, "group_size");
    if (textOf(weights, "type") != "float")
        return integerWeights(bits, groupSize, castsInput);
    if (bits == 4)
        return recipeNamed(std::string(castsInput ? "" : "w4a16-") +
                           (groupSize == 32 ? "mxfp4" : "nvfp4"));
    if (bits != 8)
        return std::nullopt;
    const std::string strategy = textOf(weights, "strategy");
    return recipeNamed(!castsInput             ? "w8a16-fp8"
                       : groupSize == 32       ? "mxfp8"
                       : strategy == "block"   ? "fp8-block"
                       : strategy == "channel" ? "fp8-rowwise"
                                               : "fp8-tensorwise");
}

std::optional<Recipe> recipeOfCheckpoint(const nlohmann::json& config, const std::string& method) {
    static const std::map<std::string, const char*> modelOptRecipes = {
        {"fp8", "fp8-tensorwise"},
        {"fp8_per_channel_per_token", "fp8-rowwise"},
        {"mxfp8", "mxfp8"},
        {"nvfp4", "nvfp4"},
        {"w4a16_nvfp4", "w4a16-nvfp4"}};
    if (const auto known = modelOptRecipes.find(lowerCase(textOf(config, "quant_algo")));
        known != modelOptRecipes.end())
        return recipeNamed(known->second);
    if (const nlohmann::json& groups = partOf(config, "config_groups");
        groups.is_object() && !groups.empty()) {
        const std::optional<Recipe> first = recipeOfGroup(groups.front());
        const auto agrees = [&](const nlohmann::json& group) {
            return recipeOfGroup(group) == first;
        };
        return std::all_of(groups.begin(), groups.end(), agrees) ? first : std::nullopt;
    }
    if (method == "fp8")
        return recipeNamed(memberOf(config, "weight_block_size") ? "fp8-block" : "fp8-tensorwise");
    if (method == "fbgemm_fp8" || method == "mxfp4")
        return recipeNamed(method == "mxfp4" ? "mxfp4" : "fp8-rowwise");
    if (isListed(method, "gptq awq auto-round"))
        return integerWeights(wholeIn(config, "bits"), wholeIn(config, "group_size"), false);
    return std::nullopt;
}

// Tells whether a pattern leaves out attention's projections, and not just a norm or one layer's.
bool sparesAttention(const nlohmann::json& config, std::int64_t layerCount) {
    std::int64_t namedLayers = 0;
    for (const char* key : {"ignore", "modules_to_not_convert", "exclude_modules", "exclude"}) {
        for (const nlohmann::json& pattern : partOf(config, key)) {
            const std::string name = pattern.is_string() ? pattern.get<std::string>() : "";
            const bool isWhole = squashed(name).ends_with("selfattn");
            if (containsAny(name, {"vis", "audio"}) || (!isWhole && !name.ends_with("attn.o_proj")))
                continue;
            namedLayers += hasDigit(name) ? 1 : layerCount;
        }
    }
    return 2 * namedLayers > layerCount;
}

// The settings may be wrapped again, and older releases of llm-compressor use another key.
const nlohmann::json* quantizationIn(const nlohmann::json& object) {
    for (const char* key : {"quantization_config", "compression_config", "quantization"}) {
        const nlohmann::json& part = partOf(object, key);
        if (!part.is_object() || part.empty())
            continue;
        const nlohmann::json* inner = quantizationIn(part);
        return inner ? inner : &part;
    }
    return nullptr;
}

// Only ModelOpt has a quant_algo, and it often names no method.
std::string quantizationMethodOf(const nlohmann::json& config) {
    const std::string method = lowerCase(trimmed(textOf(config, "quant_method")));
    return method.empty() && memberOf(config, "quant_algo") ? "modelopt" : method;
}

} // namespace

CheckpointQuantization ModelConfig::quantization() const {
    // The one nearest to the text model counts. Another tower's does not.
    const nlohmann::json* config = nullptr;
    for (const nlohmann::json* level : m_nesting) {
        if (const nlohmann::json* own = quantizationIn(*level))
            config = own;
    }
    if (!config)
        return {};
    const std::string method = quantizationMethodOf(*config);
    const nlohmann::json& cache = partOf(*config, "kv_cache_scheme");
    CheckpointQuantization checkpoint{
        .recipe = recipeOfCheckpoint(*config, method),
        .hasFp8Cache = wholeIn(cache, "num_bits") == 8 ||
                       lowerCase(textOf(*config, "kv_cache_scheme")) == "fp8" ||
                       lowerCase(textOf(*config, "kv_cache_quant_algo")) == "fp8",
        .method = method.empty() ? "an unnamed method" : elided(method, 30)};
    // DeepSeek-V4 says outside the method's own settings that its experts are narrower than fp8.
    const bool hasFp4Experts = lowerCase(textOf(*m_text, "expert_dtype")) == "fp4" ||
                               lowerCase(textOf(*config, "expert_dtype")) == "fp4";
    if (hasFp4Experts && !memberOf(*config, "config_groups"))
        checkpoint.recipe = recipeNamed("mxfp4");
    if (sizeOr("num_experts num_local_experts n_routed_experts", 0) > 1 &&
        (hasFp4Experts || method == "mxfp4" || sparesAttention(*config, layerCount())))
        checkpoint.scope = Scope::Experts;
    return checkpoint;
}

std::string readConfigWithQuantization(const Source& config) {
    std::string text = readText(config, limit::jsonBytes);
    const std::filesystem::path beside = config.path.parent_path() / "hf_quant_config.json";
    std::error_code ignored;
    if (config.path.filename() != "config.json" || !is_regular_file(beside, ignored) ||
        !ModelConfig(text, config.name).quantization().method.empty())
        return text;
    nlohmann::json document = parseJson(text, config.name);
    document["quantization_config"] =
        parseJson(readText(Source::file(beside), limit::jsonBytes), beside.string());
    return dumpJson(document);
}

} // namespace rafter
