#pragma once

#include "core/workload/data_type.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rafter {

enum class Granularity { None, Tensor, Row, Block };

// The scales of a [rows, columns] operand whose columns are the reduced dimension.
struct Scaling {
    Granularity granularity = Granularity::None;
    DataType type = DataType::Fp32;
    int blockRows = 1;
    int blockColumns = 1;
    bool withTensorScale = false; // one fp32 scale above the block scales, as in nvfp4

    bool operator==(const Scaling&) const = default;
};

struct OperandFormat {
    DataType element = DataType::Fp32;
    Scaling scaling;

    bool operator==(const OperandFormat&) const = default;
};

// A recipe is a value, so that a word such as scale_group can change a part of it. `name` stays
// that of its entry in allRecipes().
struct Recipe {
    std::string name;
    OperandFormat activation; // for a weight-only recipe, see activationFormat(Workload)
    OperandFormat weight;
    Precision arithmetic = Precision::Fp32;
    DataType accumulator = DataType::Fp32;
    bool needsBlockScaleHardware = false;

    bool quantizesActivations() const {
        return activation.scaling.granularity != Granularity::None;
    }
    bool isQuantized() const { return weight.scaling.granularity != Granularity::None; }
    bool isWeightOnly() const { return isQuantized() && !quantizesActivations(); }
    // Its weights are narrower than its arithmetic, so a kernel must unpack them as it multiplies.
    bool unpacksWeights() const {
        return isQuantized() && bitsOf(weight.element) < bitsOf(activation.element);
    }
    // Whether the word scale_group sets how many weights share a scale.
    bool hasScaleGroups() const { return weight.element == DataType::Int4; }

    // For people: the name, and any unusual scale_group, as in "w4a16 g32".
    std::string label() const;

    bool operator==(const Recipe&) const = default;
};

constexpr int defaultScaleGroup = 128;

const std::vector<Recipe>& allRecipes();
std::optional<Recipe> findRecipe(std::string_view name);
const Recipe& recipeNamed(std::string_view name); // throws InputError, suggesting the nearest

// The recipe with this many weights to a scale. Unchanged unless it hasScaleGroups().
Recipe withScaleGroup(Recipe recipe, int weights);
// w4a16 or w4a8, with the smallest scale_group that holds `weightsPerScale`, or else the largest.
// Less than 1 stands for a whole channel, as in checkpoints.
Recipe fourBitIntegers(bool hasInt8Activations, std::int64_t weightsPerScale);
// allRecipes(), each followed by its variants with the other values of scale_group.
const std::vector<Recipe>& allRecipeVariants();

// The weight-only recipe that runs an fp8 or fp4 recipe's weights on 16-bit arithmetic. May be
// null.
const Recipe* weightOnlyFormOf(const Recipe& recipe);

std::string_view summaryOf(const Recipe& recipe);
std::size_t rankOf(const Recipe& recipe); // in allRecipeVariants(), to order tables and legends

// The number of scales of a [rows, columns] operand, without tile padding or the tensor scale.
std::int64_t scaleCount(const Scaling& scaling, std::int64_t rows, std::int64_t columns);

// Whether a dynamic cast must read the whole tensor once before it can write anything.
bool needsAmaxPass(const Scaling& scaling);

} // namespace rafter
