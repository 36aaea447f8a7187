#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/torch/trace_products.h"

// vLLM, SGLang and AITER all start with the input [tokens, hidden], the gate and up weights
// [experts, 2 × inter, hidden], the down weights [experts, hidden, inter], and the routing weights
// [tokens, topk].
namespace rafter {
namespace {

constexpr int firstOptionalArgument = 5;

// With expert parallelism, a tensor of integers maps all the layer's experts to this device's.
std::int64_t expertsOfLayer(const OperatorCall& call, std::int64_t localExperts) {
    for (int index = firstOptionalArgument; index < std::ssize(call.dims); ++index) {
        if (call.dims[index].size() != 1 || inputAt(call.types, index) != "int")
            continue;
        // AITER's mask has one more entry, for tokens that go nowhere.
        const std::int64_t entries = call.dims[index][0];
        if (entries > localExperts && entries % localExperts > 1)
            throw InputError("the experts are spread unevenly over the devices.");
        if (entries > localExperts)
            return entries - entries % localExperts;
    }
    return localExperts;
}

// By the first tensor of scales, which is that of the gate and up weights.
const char* fp8RecipeOfExperts(const OperatorCall& call, const Extents& weights) {
    for (int index = firstOptionalArgument; index < std::ssize(call.dims); ++index) {
        const Extents& scales = call.dims[index];
        if (scales.empty() || scales[0] != weights[0] || inputAt(call.types, index) != "float")
            continue;
        const std::int64_t perExpert = elementsOf(scales) / weights[0];
        return perExpert == 1            ? "fp8-tensorwise"
               : perExpert == weights[1] ? "fp8-rowwise"
                                         : "fp8-block";
    }
    return nullptr;
}

Recipe recipeOfExperts(const OperatorCall& call, std::int64_t weightsPerElement,
                       const SuppliedShapes& supplied) {
    const std::string type = inputAt(call.types, 1);
    if (const std::optional<Recipe> plain = recipeOfType(type); plain && weightsPerElement == 1)
        return *plain;
    const char* name = dataTypeNamed(type) == DataType::E4m3 && weightsPerElement == 1
                           ? fp8RecipeOfExperts(call, call.dims[1])
                           : nullptr;
    if (name)
        return recipeNamed(name);
    const std::optional<Recipe> given = suppliedRecipe(supplied);
    if (given && bitsOf(given->weight.element) == (weightsPerElement == 1 ? 8 : 4))
        return *given;
    throw InputError(
        std::string("the type of their weights fits several recipes. Name one, as in ") +
        (weightsPerElement == 1 ? "recipe=int8." : "recipe=mxfp4 or recipe=w4a16."));
}

} // namespace

bool isExpertsOperator(std::string_view name) {
    return containsText(name, "::") &&
           isListed(withoutLibrary(name), "fused_experts inplace_fused_experts "
                                          "outplace_fused_experts rocm_aiter_fused_moe fused_moe_");
}

CallWorkload expertsOfCall(const OperatorCall& call, const SuppliedShapes& supplied) {
    const Extents input = inputAt(call.dims, 0);
    if (input.empty())
        failWithoutShapes();
    const Extents up = inputAt(call.dims, 1);
    const Extents down = inputAt(call.dims, 2);
    const Extents routing = inputAt(call.dims, 3);
    if (input.size() != 2 || up.size() != 3 || down.size() != 3 || routing.size() != 2 ||
        routing[0] != input[0] || up[0] != down[0] || up[0] < 1 || up[2] < 1 ||
        down[1] % up[2] != 0)
        failWithUnknownArguments();
    const std::int64_t weightsPerElement = down[1] / up[2];
    const std::int64_t channels = checkedProduct(down[2], weightsPerElement);
    if (up[1] != 2 * channels)
        throw InputError("their experts have no gate, which a moe row assumes.");
    const std::int64_t experts = expertsOfLayer(call, up[0]);
    return {{.shape = MoeShape{.tokens = input[0],
                               .hidden = down[1],
                               .channels = channels,
                               .experts = experts,
                               .expertsPerToken = routing[1],
                               .expertSplit = experts / up[0]},
             .recipe = recipeOfExperts(call, weightsPerElement, supplied)}};
}

} // namespace rafter
