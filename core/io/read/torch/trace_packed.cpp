#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/torch/trace_products.h"

#include <algorithm>

// These operators change the order of their arguments between releases. But in all of them the
// input comes first, the weights are the next tensor of integers, and the scales follow as
// [k / group, n].
namespace rafter {
namespace {

bool isPackedType(const std::string& type) {
    return isOneOf(type, {"int", "unsigned int", "unsigned char"});
}

// -1 if there is none.
template <typename Accepts>
int nextMatrix(const OperatorCall& call, int after, const Accepts& accepts) {
    for (int index = after + 1; index < std::ssize(call.dims); ++index) {
        if (call.dims[index].size() >= 2 && accepts(inputAt(call.types, index)))
            return index;
    }
    return -1;
}

// The first number is vLLM's id of the weights' type, whose lowest byte counts the exponent's bits.
bool hasFloatWeights(const OperatorCall& call) {
    const auto scalar = std::ranges::find(call.types, "Scalar");
    const std::int64_t id =
        inputAt(valueAt(call, static_cast<int>(scalar - call.types.begin())), 0);
    return containsText(call.name, "fp8") ||
           (containsAny(call.name, {"marlin", "machete"}) && id > 0xFFFF && id % 256 != 0);
}

Recipe packedRecipe(const OperatorCall& call, std::int64_t bits, std::int64_t group,
                    bool isInt8In) {
    if (bits == 8 && !isInt8In)
        return recipeNamed(hasFloatWeights(call) ? "w8a16-fp8" : "w8a16");
    if (bits != 4 || (isInt8In && hasFloatWeights(call)))
        throw InputError("no recipe has their types.");
    if (hasFloatWeights(call))
        return recipeNamed(group == 16 ? "w4a16-nvfp4" : "w4a16-mxfp4");
    return fourBitIntegers(isInt8In, group);
}

} // namespace

bool isPackedOperator(std::string_view name) {
    const std::string_view bare = withoutLibrary(name);
    return bare != name &&
           (bare.starts_with("_weight_int4pack_mm") ||
            isListed(bare, "marlin_gemm gptq_marlin_gemm fp8_marlin_gemm machete_mm awq_gemm "
                           "gptq_gemm"));
}

CallWorkload packedProductOfCall(const OperatorCall& call, const SuppliedShapes&) {
    const Extents input = inputAt(call.dims, 0);
    if (input.empty())
        failWithoutShapes();
    const int weights = nextMatrix(call, 0, isPackedType);
    const int scales = nextMatrix(call, weights, std::not_fn(isPackedType));
    if (weights < 0 || scales < 0)
        failWithUnknownArguments();
    Workload workload;
    GemmShape& gemm = workload.gemm();
    gemm = {1, elementsOf({input.begin(), input.end() - 1}), call.dims[scales][1], input.back()};
    const std::int64_t count = checkedProduct(gemm.n, gemm.k);
    const std::int64_t storedBits = checkedProduct(elementsOf(call.dims[weights]),
                                                   call.types[weights].ends_with("int") ? 32 : 8);
    if (count < 1 || storedBits % count != 0 || call.dims[scales][0] < 1)
        failWithUnknownArguments();
    for (int index = 1; index < scales; ++index)
        workload.bias |= call.dims[index] == Extents{gemm.n};
    const std::optional<DataType> in = dataTypeNamed(inputAt(call.types, 0));
    const bool isInt8In = in == DataType::Int8;
    const Recipe recipe =
        packedRecipe(call, storedBits / count, gemm.k / call.dims[scales][0], isInt8In);
    if (isInt8In) {
        workload.recipe = recipe;
        workload.quantize = QuantizeMode::None;
    } else {
        setWeightOnly(workload, recipe, inputAt(call.types, 0));
    }
    return {workload};
}

} // namespace rafter
