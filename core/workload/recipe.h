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

// A value, so that a word can change a part of it. Its name is that of its row in allRecipes().
struct Recipe {
    std::string name;
    OperandFormat activation; // of a weight-only recipe: see activationFormat(Workload)
    OperandFormat weight;
    Precision arithmetic = Precision::Fp32;
    DataType accumulator = DataType::Fp32;
    bool needsBlockScaleHardware = false;

    bool quantizesActivations() const {
        return activation.scaling.granularity != Granularity::None;
    }
    bool isQuantized() const { return weight.scaling.granularity != Granularity::None; }
    bool isWeightOnly() const { return isQuantized() && !quantizesActivations(); }
    bool operator==(const Recipe&) const = default;
};

const std::vector<Recipe>& allRecipes();
std::optional<Recipe> findRecipe(std::string_view name);
const Recipe& recipeNamed(std::string_view name); // throws InputError, suggesting the nearest

std::string_view summaryOf(const Recipe& recipe);
std::size_t rankOf(const Recipe& recipe); // in allRecipes(), for ordering tables and legends

// The number of scales of a [rows, columns] operand, without tile padding or the tensor scale.
std::int64_t scaleCount(const Scaling& scaling, std::int64_t rows, std::int64_t columns);

// Whether a dynamic cast must read the whole tensor once before it can write anything.
bool needsAmaxPass(const Scaling& scaling);

} // namespace rafter
