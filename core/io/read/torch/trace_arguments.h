#pragma once

#include "core/io/read/torch/trace_events.h"
#include "core/workload/words.h"

// Reading the arguments that the profiler recorded for an operator.
namespace rafter {

// The user's words and the model's layers, which fill in what a call does not record.
struct SuppliedShapes {
    const std::vector<Word>& words;
    const std::vector<Workload>& layers;
};

struct CallWorkload {
    Workload workload;
    bool bothGradients = false; // of the convolution in `workload`, and not its forward pass
};

using Extents = std::vector<std::int64_t>;

template <typename Item>
Item inputAt(const std::vector<Item>& inputs, std::ptrdiff_t index) {
    return index >= 0 && index < std::ssize(inputs) ? inputs[index] : Item{};
}

// "[2, 2]", "1" or "[True, False]". Empty if the trace has no value.
std::vector<std::int64_t> valueAt(const OperatorCall& call, int index);

std::int64_t elementsOf(const std::vector<std::int64_t>& extents);

// "aten::mm" gives "mm".
std::string_view withoutLibrary(std::string_view operatorName);

// The unquantized recipe that computes in this floating-point type.
std::optional<Recipe> recipeOfType(const std::string& type);
// The same, but throws InputError if there is none and the user named no recipe either.
std::optional<Recipe> plainRecipeOf(const std::string& type, const SuppliedShapes& supplied);
std::optional<Recipe> suppliedRecipe(const SuppliedShapes& supplied);

// Gives the workload a weight-only recipe, with an input and an output of this type.
void setWeightOnly(Workload& workload, const Recipe& recipe, const std::string& inputType);

[[noreturn]] void failWithoutShapes();
// For a call whose tensors do not fit the order of arguments that Rafter knows.
[[noreturn]] void failWithUnknownArguments();

} // namespace rafter
