#include "core/workload/recipe.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <algorithm>

namespace rafter {

namespace {

struct ListedRecipe {
    std::string_view summary;
    Recipe recipe;
};

const std::vector<ListedRecipe>& recipeTable() {
    using enum DataType;
    using P = Precision;
    constexpr Scaling tensor{Granularity::Tensor};
    constexpr Scaling row{Granularity::Row};
    constexpr Scaling mx{Granularity::Block, E8m0, 1, 32};
    constexpr Scaling nv{Granularity::Block, E4m3, 1, 16, true};
    constexpr Scaling groups{Granularity::Block, Bf16, 1, defaultScaleGroup};
    // clang-format off
    static const std::vector<ListedRecipe> recipes = {
        {"64-bit floats", {"fp64", {Fp64}, {Fp64}, P::Fp64, Fp64}},
        {"32-bit floats", {"fp32", {Fp32}, {Fp32}, P::Fp32}},
        {"32-bit floats, multiplied with a 10-bit mantissa", {"tf32", {Fp32}, {Fp32}, P::Tf32}},
        {"16-bit floats", {"fp16", {Fp16}, {Fp16}, P::Fp16}},
        {"bfloat16", {"bf16", {Bf16}, {Bf16}, P::Bf16}},
        {"symmetric int8, scaled per row and output channel",
         {"int8", {Int8, row}, {Int8, row}, P::Int8, Int32}},
        {"e4m3, one scale per tensor", {"fp8-tensorwise", {E4m3, tensor}, {E4m3, tensor}, P::Fp8}},
        {"e4m3, scaled per row and output channel", {"fp8-rowwise", {E4m3, row}, {E4m3, row}, P::Fp8}},
        {"e4m3, scaled per 1×128 activations and 128×128 weights",
         {"fp8-block", {E4m3, {Granularity::Block, Fp32, 1, 128}}, {E4m3, {Granularity::Block, Fp32, 128, 128}}, P::Fp8}},
        {"e4m3, a power-of-two scale per 32", {"mxfp8", {E4m3, mx}, {E4m3, mx}, P::Fp8, Fp32, true}},
        {"e2m1, a power-of-two scale per 32", {"mxfp4", {E2m1, mx}, {E2m1, mx}, P::Fp4, Fp32, true}},
        {"e2m1, an e4m3 scale per 16 and one per tensor", {"nvfp4", {E2m1, nv}, {E2m1, nv}, P::Fp4, Fp32, true}},
        {"int8 weights scaled per channel, 16-bit arithmetic",
         {"w8a16", {Bf16}, {Int8, {Granularity::Row, Bf16}}, P::Bf16}},
        {"int4 weights scaled per 128, 16-bit arithmetic", {"w4a16", {Bf16}, {Int4, groups}, P::Bf16}},
        {"fp8-rowwise's weights, 16-bit arithmetic", {"w8a16-fp8", {Bf16}, {E4m3, row}, P::Bf16}},
        {"mxfp4's weights, 16-bit arithmetic", {"w4a16-mxfp4", {Bf16}, {E2m1, mx}, P::Bf16}},
        {"nvfp4's weights, 16-bit arithmetic", {"w4a16-nvfp4", {Bf16}, {E2m1, nv}, P::Bf16}},
        {"w4a16's weights, int8 activations scaled per row", {"w4a8", {Int8, row}, {Int4, groups}, P::Int8}},
    };
    // clang-format on
    return recipes;
}

} // namespace

const std::vector<Recipe>& allRecipes() {
    static const std::vector<Recipe> recipes = [] {
        std::vector<Recipe> all(recipeTable().size());
        std::ranges::transform(recipeTable(), all.begin(), &ListedRecipe::recipe);
        return all;
    }();
    return recipes;
}

std::string Recipe::label() const {
    const int group = weight.scaling.blockColumns;
    return hasScaleGroups() && group != defaultScaleGroup ? name + " g" + std::to_string(group)
                                                          : name;
}

Recipe withScaleGroup(Recipe recipe, int weights) {
    if (recipe.hasScaleGroups())
        recipe.weight.scaling.blockColumns = weights;
    return recipe;
}

Recipe fourBitIntegers(bool hasInt8Activations, std::int64_t weightsPerScale) {
    const int group = weightsPerScale < 1 || weightsPerScale > 64 ? defaultScaleGroup
                      : weightsPerScale > 32                      ? 64
                                                                  : 32;
    return withScaleGroup(recipeNamed(hasInt8Activations ? "w4a8" : "w4a16"), group);
}

const std::vector<Recipe>& allRecipeVariants() {
    static const std::vector<Recipe> variants = [] {
        std::vector<Recipe> all;
        for (const Recipe& recipe : allRecipes()) {
            all.push_back(recipe);
            if (recipe.hasScaleGroups())
                all.insert(all.end(), {withScaleGroup(recipe, 64), withScaleGroup(recipe, 32)});
        }
        return all;
    }();
    return variants;
}

const Recipe* weightOnlyFormOf(const Recipe& recipe) {
    if (recipe.arithmetic != Precision::Fp8 && recipe.arithmetic != Precision::Fp4)
        return nullptr;
    // One scale for the tensor is a special case of one for each channel.
    OperandFormat weight = recipe.weight;
    if (weight.scaling.granularity == Granularity::Tensor)
        weight.scaling.granularity = Granularity::Row;
    const auto found = std::ranges::find_if(allRecipes(), [&](const Recipe& other) {
        return other.isWeightOnly() && other.weight == weight;
    });
    return found == allRecipes().end() ? nullptr : &*found;
}

std::optional<Recipe> findRecipe(std::string_view name) {
    const auto found = std::ranges::find(allRecipes(), name, &Recipe::name);
    return found == allRecipes().end() ? std::nullopt : std::optional(*found);
}

std::size_t rankOf(const Recipe& recipe) {
    return std::ranges::find(allRecipeVariants(), recipe) - allRecipeVariants().begin();
}

std::string_view summaryOf(const Recipe& recipe) {
    const auto listed = std::ranges::find(allRecipes(), recipe.name, &Recipe::name);
    return recipeTable().at(listed - allRecipes().begin()).summary;
}

const Recipe& recipeNamed(std::string_view name) {
    if (const auto found = std::ranges::find(allRecipes(), lowerCase(name), &Recipe::name);
        found != allRecipes().end())
        return *found;
    Names names;
    for (const Recipe& recipe : allRecipes())
        names.push_back(recipe.name);
    throw InputError("Unknown recipe '" + elided(name, 60) + "'." + didYouMean(name, names) +
                     " The recipes are " + joinText(names, ", ") + ".");
}

std::int64_t scaleCount(const Scaling& scaling, std::int64_t rows, std::int64_t columns) {
    switch (scaling.granularity) {
    case Granularity::None:
        return 0;
    case Granularity::Tensor:
        return 1;
    case Granularity::Row:
        return rows;
    case Granularity::Block:
        break;
    }
    return ceilDiv(rows, scaling.blockRows) * ceilDiv(columns, scaling.blockColumns);
}

bool needsAmaxPass(const Scaling& scaling) {
    return scaling.granularity == Granularity::Tensor || scaling.withTensorScale;
}

} // namespace rafter
