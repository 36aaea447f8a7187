#pragma once

#include "core/workload/words.h"

// Other tools' names for operations, recipes and passes.
namespace rafter {

struct OperationSpelling {
    std::optional<Operation> op; // empty for a layer without a product, such as pooling
    int spatialAxes = 0;         // where the name tells, as "conv2d" does
    std::vector<Word> words;     // that the name implies
    bool isDepthwise = false;
    bool isBatched = false; // each item of the batch has its own right operand
    bool isLayer = false;   // the whole batch has one matrix of weights
};

std::optional<OperationSpelling> findOperation(std::string_view text);

// The words that a data type or recipe stands for. Empty if the name is unknown.
std::vector<Word> recipeWords(std::string_view text);

// An element type as PyTorch, hipBLASLt or CUTLASS spells it: "c10::Half", "f16_r" or "f16".
std::optional<DataType> dataTypeNamed(std::string_view text);

// Whether a kernel's name has a narrow type in it, such as int4 or w8a8.
bool namesNarrowType(std::string_view name);
// The same, or a word such as "gptq" or "rowwise".
bool hintsAtQuantization(std::string_view name);

// "fp8" or "torch.float8_e4m3fn": an element type that leaves the scales open.
bool isPlainFp8(std::string_view text);
constexpr const char* plainFp8Note = "Plain fp8 was read as fp8-rowwise, with the input quantized "
                                     "on each call. The words recipe= and quantize= change that.";

// Translates a name such as "fwd" into a value of `pass`. Unknown text is returned unchanged.
std::string passName(std::string_view text);

} // namespace rafter
