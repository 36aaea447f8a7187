#pragma once

#include "core/workload/words.h"

// Other tools' names for operations, recipes and passes.
namespace rafter {

struct OperationSpelling {
    std::optional<Operation> op; // empty for a layer without a product, such as pooling
    int spatialAxes = 0;         // where the name tells, as "conv2d" does
    std::vector<Word> words;     // that the name implies
};

std::optional<OperationSpelling> findOperation(std::string_view text);

// The words that a data type or recipe stands for. Empty if it is none that is known.
std::vector<Word> recipeWords(std::string_view text);

// Text that is not known comes back as it is, for the word's own reader to judge.
std::string passName(std::string_view text);

} // namespace rafter
