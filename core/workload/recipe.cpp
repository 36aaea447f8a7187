#include "core/workload/recipe.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace rafter {

const std::vector<Recipe>& allRecipes() {
    using enum DataType;
    using P = Precision;
    constexpr Scaling tensor{Granularity::Tensor};
    constexpr Scaling row{Granularity::Row};
    constexpr Scaling mx{Granularity::Block, E8m0, 1, 32};
    constexpr Scaling nv{Granularity::Block, E4m3, 1, 16, true};
    // clang-format off
    static const std::vector<Recipe> recipes = {
        {"fp64", "64-bit floats", {Fp64}, {Fp64}, P::Fp64, Fp64},
        {"fp32", "32-bit floats", {Fp32}, {Fp32}, P::Fp32},
        {"tf32", "32-bit floats, multiplied with a 10-bit mantissa", {Fp32}, {Fp32}, P::Tf32},
        {"fp16", "16-bit floats", {Fp16}, {Fp16}, P::Fp16},
        {"bf16", "bfloat16", {Bf16}, {Bf16}, P::Bf16},
        {"int8", "symmetric int8, scaled per row and output channel",
         {Int8, row}, {Int8, row}, P::Int8, Int32},
        {"fp8-tensorwise", "e4m3, one scale a tensor", {E4m3, tensor}, {E4m3, tensor}, P::Fp8},
        {"fp8-rowwise", "e4m3, scaled per row and output channel", {E4m3, row}, {E4m3, row}, P::Fp8},
        {"fp8-block", "e4m3, scaled per 1×128 activations and 128×128 weights",
         {E4m3, {Granularity::Block, Fp32, 1, 128}}, {E4m3, {Granularity::Block, Fp32, 128, 128}}, P::Fp8},
        {"mxfp8", "e4m3, a power-of-two scale per 32", {E4m3, mx}, {E4m3, mx}, P::Fp8, Fp32, true},
        {"mxfp4", "e2m1, a power-of-two scale per 32", {E2m1, mx}, {E2m1, mx}, P::Fp4, Fp32, true},
        {"nvfp4", "e2m1, an e4m3 scale per 16 and one a tensor", {E2m1, nv}, {E2m1, nv}, P::Fp4, Fp32, true},
        {"w8a16", "int8 weights scaled per channel, 16-bit arithmetic",
         {Bf16}, {Int8, {Granularity::Row, Bf16}}, P::Bf16},
        {"w4a16", "int4 weights scaled per 128, 16-bit arithmetic",
         {Bf16}, {Int4, {Granularity::Block, Bf16, 1, 128}}, P::Bf16},
    };
    // clang-format on
    return recipes;
}

const Recipe* findRecipe(std::string_view name) {
    for (const Recipe& recipe : allRecipes()) {
        if (recipe.name == name)
            return &recipe;
    }
    return nullptr;
}

const Recipe& recipeNamed(std::string_view name) {
    if (const Recipe* recipe = findRecipe(lowerCase(name)))
        return *recipe;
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
