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

const Word* findWord(const std::vector<Word>& words, std::string_view key);

// Appends those whose key is not there yet.
void addMissingWords(std::vector<Word>& words, const std::vector<Word>& more);

// Removes a word and returns its values, which must be positive. Empty if it is not there.
std::vector<std::int64_t> takeSizes(std::vector<Word>& words, std::string_view key);

// Throws InputError where the product would overflow.
std::int64_t checkedProduct(std::int64_t left, std::int64_t right);

// Pads so that the output has size / stride elements, rounded up. An odd zero goes at the end.
void padAsSame(ConvAxis& axis);

} // namespace rafter
