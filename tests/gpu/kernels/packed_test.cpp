#include "tests/gpu/shim/shim.h"
#include "tests/gpu/shim/tensor_cores.h"

#include "gpu/kernels/few_rows.cu"
#include "gpu/kernels/tensor_rows.cu"
#include "gpu/kernels/unpack.cu"

#include "core/quant/buffers.h"
#include "core/quant/quantize.h"
#include "core/quant/seeded_data.h"
#include "tests/support/support.h"

namespace rafter::gpu {
namespace {

struct PackedOperand {
    PackedOperand(const OperandFormat& format, std::int64_t rows, std::int64_t columns) {
        std::vector<float> exact(rows * columns);
        SeededData(Distribution::Outliers, rows, 0).fill(exact);
        matrix = quantizeMatrix({exact, rows, columns}, format);
        scales = encodeValues(format.scaling.type, matrix.scales);
        values = dequantizeMatrix(matrix);
    }

    PackedMatrix packed() const {
        return {matrix.format,       matrix.rows,   matrix.columns,
                matrix.codes.data(), scales.data(), &matrix.tensorScale};
    }

    QuantizedMatrix matrix;
    std::vector<std::byte> scales;
    std::vector<float> values;
};

std::vector<Recipe> packedRecipes() {
    std::vector<Recipe> recipes = allRecipeVariants();
    std::erase_if(recipes, [](const Recipe& recipe) { return !recipe.unpacksWeights(); });
    return recipes;
}

TEST(UnpackKernel, GivesEveryCodeItsValue) {
    for (const Recipe& recipe : packedRecipes()) {
        PackedOperand weights(recipe.weight, 2, 544);
        for (std::size_t index = 0; index < weights.matrix.codes.size(); ++index) {
            const bool isNan = recipe.weight.element == DataType::E4m3 && index % 128 == 127;
            weights.matrix.codes[index] = static_cast<std::byte>(isNan ? 0 : index);
        }
        for (const DataType type : {DataType::Bf16, DataType::Fp16}) {
            std::vector<std::byte> found(2 * weights.values.size());
            launchUnpack({}, weights.packed(), type, found.data());
            EXPECT_TRUE(found == encodeValues(type, dequantizeMatrix(weights.matrix)))
                << recipe.label() << " to " << nameOf(type);
        }
    }
}

struct ProductSize {
    int rows;
    int channels;
    int loads; // of 16 bytes, in a channel
    int tileRows;
};

// Two warps share each sum. `termError` is relative to a term.
void expectProductOfTheValues(decltype(launchFewRows)* launchKernel, const Recipe& recipe,
                              const ProductSize& size, double termError) {
    const auto [rows, channels, loads, height] = size;
    const std::int64_t terms = loads * 128 / bitsOf(recipe.weight.element);
    const PackedOperand weights(recipe.weight, channels, terms);
    const PackedOperand input(recipe.activation, rows, terms);
    std::vector<float> found(rows * channels, NAN);
    launchKernel(
        {}, {.weights = weights.packed(),
             .channels = channels,
             .inputType = recipe.activation.element,
             .input = input.matrix.codes.data(),
             .inputScales = recipe.quantizesActivations() ? input.matrix.scales.data() : nullptr,
             .tiling = {height, static_cast<std::int32_t>(ceilDiv(rows, height)), rows},
             .warps = 2,
             .outputType = DataType::Fp32,
             .output = found.data()});
    for (int place = 0; place < rows * channels; ++place) {
        double sum = 0;
        double magnitudes = 0;
        for (std::int64_t term = 0; term < terms; ++term) {
            const double product = double{input.values[place / channels * terms + term]} *
                                   weights.values[place % channels * terms + term];
            sum += product;
            magnitudes += std::abs(product);
        }
        ASSERT_NEAR(found[place], sum, termError * magnitudes) << recipe.label() << " at " << place;
    }
}

// One warp makes a second, partial round. The last tile is partial in its rows and its channels.
TEST(FewRowsKernel, MatchesTheProductOfTheValues) {
    for (const Recipe& recipe : packedRecipes()) {
        const int height =
            recipe.name.ends_with("fp4") || recipe.label().ends_with("g32") ? 1 : tallTileRows;
        expectProductOfTheValues(launchFewRows, recipe, {5, 5, 67, height}, 1e-6);
    }
}

// Only an int4 code times its scale needs more bits than bf16 has, and is rounded to half a step.
TEST(TensorRowsKernel, MatchesTheProductOfTheValues) {
    for (const Recipe& recipe : packedRecipes()) {
        expectProductOfTheValues(launchTensorRows, recipe, {3, 5, 19, 8},
                                 recipe.weight.element == DataType::Int4 ? 0x1p-8 : 1e-6);
    }
    for (const int height : {8, 16, 32}) {
        expectProductOfTheValues(launchTensorRows, recipeNamed("w8a16"),
                                 {height + 1, 2 * height + 1, 3, height}, 1e-6);
    }
}

} // namespace
} // namespace rafter::gpu
