#include "core/io/read/torch/trace_arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/size_arithmetic.h"

namespace rafter {

std::int64_t elementsOf(const std::vector<std::int64_t>& extents) {
    std::int64_t count = 1;
    for (const std::int64_t extent : extents)
        count = checkedProduct(count, extent);
    return count;
}

std::vector<std::int64_t> valueAt(const OperatorCall& call, int index) {
    std::string text = inputAt(call.values, index);
    std::erase_if(text, [](char letter) { return containsText("[] ", {&letter, 1}); });
    std::vector<std::int64_t> values;
    for (const std::string_view part : splitText(text, ',')) {
        const auto value = part == "True" ? 1 : part == "False" ? 0 : parseInteger(part);
        if (!value)
            return {};
        values.push_back(*value);
    }
    return values;
}

void failWithoutShapes() {
    throw InputError("the trace has no shapes for them. Profile with record_shapes=True.");
}

void failWithUnknownArguments() {
    throw InputError("Rafter does not know what their arguments mean.");
}

std::string_view withoutLibrary(std::string_view operatorName) {
    return operatorName.substr(operatorName.rfind(':') + 1);
}

std::optional<Recipe> suppliedRecipe(const SuppliedShapes& supplied) {
    const Word* word = findWord(supplied.words, "recipe");
    return word ? findRecipe(word->value) : std::nullopt;
}

std::optional<Recipe> plainRecipeOf(const std::string& type, const SuppliedShapes& supplied) {
    std::optional<Recipe> recipe = recipeOfType(type);
    if (!recipe && !findWord(supplied.words, "recipe"))
        throw InputError(type.empty() ? "the trace does not give their type. Add recipe=NAME."
                                      : "no recipe has the type '" + elided(type, 40) +
                                            "'. Add recipe=NAME.");
    return recipe;
}

void setWeightOnly(Workload& workload, const Recipe& recipe, const std::string& inputType) {
    const std::optional<Recipe> plain = recipeOfType(inputType);
    if (!plain)
        throw InputError("no recipe has their types.");
    workload.recipe = recipe;
    workload.in = workload.out = plain->activation.element;
}

std::optional<Recipe> recipeOfType(const std::string& type) {
    const std::vector<Word> words = recipeWords(type);
    if (words.empty() || recipeNamed(words.front().value).isQuantized())
        return std::nullopt;
    return recipeNamed(words.front().value);
}

} // namespace rafter
