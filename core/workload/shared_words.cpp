#include "core/base/text.h"
#include "core/workload/word_rules.h"

namespace rafter {
namespace {

WordRule typeRule(WordInfo info, const Names& choices, std::optional<DataType> Workload::* field) {
    info.choices = choices;
    return {std::move(info),
            [=](Workload& workload, std::string_view text) {
                workload.*field = readType(text, choices);
            },
            [=](const Workload& workload) {
                const std::optional<DataType> type = workload.*field;
                const std::optional<Recipe>& recipe = workload.recipe;
                const bool implied =
                    recipe && !recipe->isQuantized() && type == recipe->activation.element;
                return type && !implied ? nameOf(*type) : std::string();
            }};
}

WordRule recipeRule() {
    WordInfo info{"recipe", "element types and scales; by default the device's baseline"};
    for (const Recipe& recipe : allRecipes())
        info.choices.push_back(recipe.name);
    return {info,
            [](Workload& workload, std::string_view text) { workload.recipe = recipeNamed(text); },
            [](const Workload& workload) { return workload.recipe ? workload.recipe->name : ""; }};
}

WordRule scaleGroupRule() {
    static const Names choices = {"32", "64", "128"};
    return {{"scale_group", "weights that share a scale, in w4a16 and w4a8",
             std::to_string(defaultScaleGroup), false, choices},
            [](Workload& workload, std::string_view text) {
                const int weights = std::stoi(choices[readChoice(text, choices)]);
                if (workload.recipe)
                    workload.recipe = withScaleGroup(*workload.recipe, weights);
                else if (weights != defaultScaleGroup)
                    throw InputError(
                        "it applies only to int4 weights, so add recipe=w4a16 or recipe=w4a8.");
            },
            [](const Workload& workload) {
                const std::optional<Recipe>& recipe = workload.recipe;
                return recipe && recipe->hasScaleGroups()
                           ? std::to_string(recipe->weight.scaling.blockColumns)
                           : "";
            }};
}

WordRule textRule(WordInfo info, std::string Workload::* field) {
    return {std::move(info),
            [=](Workload& workload, std::string_view text) { workload.*field = validUtf8(text); },
            [=](const Workload& workload) { return workload.*field; }};
}

} // namespace

const std::vector<WordRule>& sharedWordRules() {
    static const std::vector<WordRule> rules = {
        recipeRule(),
        scaleGroupRule(),
        typeRule({"in", "the input's type before it is quantized; by default the baseline's"},
                 {"fp64", "fp32", "fp16", "bf16"}, &Workload::in),
        typeRule(
            {"out", "the output's type; by default the recipe's, or the baseline's if quantized"},
            {"fp64", "fp32", "fp16", "bf16", "int32", "int8", "e4m3", "e5m2"}, &Workload::out),
        memberWord({"fast_accum", "accumulate fp8 in reduced precision"},
                   &Workload::fastAccumulation),
        memberWord({"bias", "add a bias to each output channel"}, &Workload::bias),
        memberWord({"act", "the activation after the bias, or before an observer"},
                   &Workload::activation),
        memberWord(
            {"fusion", "run scale, bias and activation inside the kernel, or as separate passes"},
            &Workload::fusion),
        memberWord({"quantize",
                    "whether the input's scales are computed or known, or it arrives quantized"},
                   &Workload::quantize),
        memberWord({"pass", "the forward pass, one gradient, or all three"}, &Workload::pass),
        memberWord({"data", "the distribution of the test data"}, &Workload::data),
        memberWord({"seed", "the seed of the test data and of a random split"}, &Workload::seed),
        textRule({"provider", "whose kernel to measure, as `rafter doctor` lists them; by default "
                              "the worker chooses"},
                 &Workload::provider),
        memberWord({"count", "how often a model runs it"}, &Workload::count),
        textRule({"name", "a label; in double quotes if it has spaces"}, &Workload::name),
    };
    return rules;
}

} // namespace rafter
