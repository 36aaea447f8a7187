#pragma once

#include "core/workload/words.h"

// Other tools' names for operations, recipes and passes.
namespace rafter {

struct OperationSpelling {
    std::optional<Operation> op; // empty for a layer without a product, such as pooling
    int spatialAxes = 0;         // where the name tells, as "conv2d" does
    std::vector<Word> words;     // that the name implies
    bool isDepthwise = false;
    bool isBatched = false; // each of the batch has its own right operand
};

std::optional<OperationSpelling> findOperation(std::string_view text);

// The words that a data type or recipe stands for. Empty if it is none that is known.
std::vector<Word> recipeWords(std::string_view text);

// "fp8" or "torch.float8_e4m3fn": an element type that leaves the scales open.
bool isPlainFp8(std::string_view text);
constexpr const char* plainFp8Note = "Plain fp8 was read as fp8-rowwise, with the input quantized "
                                     "on each call. The words recipe= and quantize= change that.";

// Text that is not known comes back as it is, for the word's own reader to judge.
std::string passName(std::string_view text);

} // namespace rafter
