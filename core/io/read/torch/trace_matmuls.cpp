#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/base/units.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/torch/matmul_signatures.h"
#include "core/io/read/torch/trace_products.h"

#include <map>

namespace rafter {
namespace {

// Libraries store the weights as [k, n] or as [n, k], so n is whichever extent is not k.
std::int64_t outputFeatures(const Extents& weights, std::int64_t k) {
    const std::int64_t rows = weights[weights.size() - 2];
    if (rows != k && weights.back() != k)
        failWithUnknownArguments();
    return rows == k ? weights.back() : rows;
}

// The offsets divide whichever axis a group does not have to itself.
void setGroups(Workload& workload, const Extents& left, const Extents& right, std::int64_t groups) {
    GemmShape& gemm = workload.gemm();
    if (left.size() == 2 && right.size() == 3) {
        gemm = {1, gemm.m, gemm.n, gemm.k, right[0]};
    } else if (left.size() == 3 && right.size() == 2) {
        gemm = {1, gemm.n, left[1], gemm.k, left[0]};
    } else if (left.size() == 2) {
        gemm = {1, gemm.k, gemm.m, gemm.n, groups};
        workload.pass = Pass::Wgrad;
    }
}

// A stride of 0 shows one matrix as a whole batch. That matrix is the weights of one product.
void mergeSharedBatch(Workload& workload, const MatmulArguments& arguments) {
    GemmShape& gemm = workload.gemm();
    const auto isShared = [&](const char* role) {
        const Extents strides = arguments.strides(role);
        return gemm.batch > 1 && strides.size() == 3 && strides[0] == 0;
    };
    if (isShared("a") && isShared("b"))
        throw InputError("both of their operands repeat one matrix, which no workload describes.");
    if (!isShared("a") && !isShared("b"))
        return;
    if (isShared("a"))
        std::swap(gemm.m, gemm.n);
    gemm = {1, checkedProduct(gemm.batch, gemm.m), gemm.n, gemm.k};
    workload.name = arguments.operatorName() + ", one weight,";
}

Workload shapeOfMatmul(const MatmulArguments& arguments) {
    const Extents left = arguments.dims("a");
    const Extents right = arguments.dims("b");
    if (left.empty() && right.empty())
        failWithoutShapes();
    const Extents offsets = arguments.dims("offsets");
    if (left.empty() || right.size() < 2 || right.size() > 3 ||
        (right.size() == 3 && offsets.empty() && (left.size() != 3 || left[0] != right[0])))
        failWithUnknownArguments();
    const bool isBatched = left.size() == 3 && right.size() == 3;
    Workload workload;
    workload.gemm() = {isBatched ? left[0] : 1,
                       elementsOf({left.begin() + (isBatched ? 1 : 0), left.end() - 1}),
                       outputFeatures(right, left.back()), left.back()};
    if (!offsets.empty())
        setGroups(workload, left, right, offsets[0]);
    mergeSharedBatch(workload, arguments);
    return workload;
}

// The elements that are stored, which are fewer than those shown where a stride is 0.
std::int64_t storedElements(const Extents& dims, const Extents& strides) {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (axis >= strides.size() || strides[axis] != 0)
            count = checkedProduct(count, dims[axis]);
    }
    return count;
}

void setAddend(Workload& workload, const MatmulArguments& arguments) {
    const char* role = arguments.takes("addend") ? "addend" : "bias";
    if (arguments.dims(role).empty() || parseNumber(arguments.value("beta")) == 0)
        return;
    GemmShape& gemm = workload.gemm();
    const std::int64_t elements = storedElements(arguments.dims(role), arguments.strides(role));
    const std::int64_t columns = checkedProduct(gemm.batch, gemm.n);
    workload.bias = !arguments.takes("addend") || elements == gemm.n || elements == columns;
    gemm.addend = !workload.bias && elements == checkedProduct(columns, gemm.m);
}

// The scales' type and number tell the recipe. Null if no recipe has such scales.
const char* recipeOfScales(const Workload& workload, const MatmulArguments& arguments,
                           bool isFourBit) {
    const std::string& name = arguments.operatorName();
    const std::string scaleType = arguments.type("a_scale");
    if (dataTypeNamed(scaleType) == DataType::E8m0 ||
        (isFourBit && containsAny(name, {"a4w4", "afp4wfp4", "mxfp4"})))
        return isFourBit ? "mxfp4" : "mxfp8";
    if (isFourBit)
        return "nvfp4";
    if (containsAny(name, {"block", "groupwise", "fp8_gemm_nt", "deep_gemm"}))
        return "fp8-block";
    const GemmShape& gemm = workload.gemm();
    const std::int64_t scales = elementsOf(arguments.dims("a_scale"));
    const std::int64_t allWeightScales = elementsOf(arguments.dims("b_scale"));
    const std::int64_t rows = checkedProduct(gemm.batch, gemm.m);
    const std::int64_t weightScales =
        allWeightScales / std::max<std::int64_t>(checkedProduct(gemm.batch, gemm.groups), 1);
    if (scales == 1 && weightScales <= 1)
        return "fp8-tensorwise";
    if (scales == rows && weightScales == gemm.n)
        return "fp8-rowwise";
    if (workload.pass == Pass::Wgrad && scales == checkedProduct(gemm.groups, gemm.n))
        return "fp8-rowwise";
    // Serving libraries run a scale for each row on one side alone with their rowwise kernel.
    if (!name.starts_with("aten::") && (scales == 1 || scales == rows) &&
        (weightScales <= 1 || weightScales == gemm.n))
        return "fp8-rowwise";
    const auto blocksOf = [](std::int64_t extent) {
        return ceilDiv(checkedProduct(extent, 1), 128);
    };
    const std::int64_t steps = blocksOf(gemm.k);
    // cuBLAS pads the weights' scales to four steps.
    const bool isBlock = scales == checkedProduct(rows, steps) &&
                         (weightScales == checkedProduct(blocksOf(gemm.n), steps) ||
                          weightScales == checkedProduct(blocksOf(gemm.n), roundUp(steps, 4)));
    return isBlock ? "fp8-block" : nullptr;
}

const char* recipeOfScalingKinds(const MatmulArguments& arguments, bool isFourBit) {
    const Extents input = arguments.numbers("a_kind");
    const Extents weight = arguments.numbers("b_kind");
    const auto are = [&](std::int64_t ofInput, std::int64_t ofWeight) {
        return !input.empty() && !weight.empty() && input[0] == ofInput && weight[0] == ofWeight;
    };
    if (isFourBit)
        return are(2, 2) ? "nvfp4" : are(3, 3) ? "mxfp4" : nullptr;
    return are(0, 0)   ? "fp8-tensorwise"
           : are(1, 1) ? "fp8-rowwise"
           : are(3, 3) ? "mxfp8"
           : are(4, 5) ? "fp8-block"
                       : nullptr;
}

void setScaledRecipe(Workload& workload, const MatmulArguments& arguments,
                     const SuppliedShapes& supplied) {
    const std::optional<DataType> element = dataTypeNamed(arguments.type("a"));
    if (element && bitsOf(*element) > 8)
        failWithUnknownArguments();
    const bool isFourBit = element == DataType::E2m1 || arguments.type("a") == "unsigned char";
    std::int64_t& reduced = workload.pass == Pass::Wgrad ? workload.gemm().m : workload.gemm().k;
    if (isFourBit)
        reduced = checkedProduct(reduced, 2); // two to a byte
    const char* recipe = element == DataType::Int8 ? "int8"
                         : arguments.takes("a_kind")
                             ? recipeOfScalingKinds(arguments, isFourBit)
                             : recipeOfScales(workload, arguments, isFourBit);
    const std::optional<Recipe> given = suppliedRecipe(supplied);
    if (!recipe && !(given && given->quantizesActivations()))
        throw InputError("their scales are not recorded, or are those of no recipe. Name the "
                         "nearest, as in recipe=fp8-rowwise.");
    workload.recipe = recipe ? recipeNamed(recipe) : given;
    workload.quantize = QuantizeMode::None;
    workload.fastAccumulation = arguments.value("fast") == "True";
}

std::optional<DataType> outputTypeOf(const MatmulArguments& arguments) {
    // The numbers of c10::ScalarType.
    static const std::map<std::string, DataType> numbered = {
        {"5", DataType::Fp16},  {"6", DataType::Fp32},  {"15", DataType::Bf16},
        {"23", DataType::E5m2}, {"24", DataType::E4m3}, {"25", DataType::E5m2},
        {"26", DataType::E4m3}};
    if (const auto found = numbered.find(arguments.value("out")); found != numbered.end())
        return found->second;
    const std::optional<DataType> type = dataTypeNamed(
        arguments.type(arguments.takes("a_kind") && arguments.takes("addend") ? "addend" : "out"));
    return type && bitsOf(*type) >= 8 && type != DataType::E8m0 ? type : std::nullopt;
}

} // namespace

CallWorkload matmulOfCall(const OperatorCall& call, const SuppliedShapes& supplied) {
    const MatmulArguments arguments(call);
    Workload workload = shapeOfMatmul(arguments);
    setAddend(workload, arguments);
    workload.out = outputTypeOf(arguments);
    if (call.name == "aten::_int_mm") {
        workload.recipe = recipeNamed("int8");
        workload.quantize = QuantizeMode::None;
        workload.out = DataType::Int32;
    } else if (call.name == "aten::_weight_int8pack_mm") {
        setWeightOnly(workload, recipeNamed("w8a16"), arguments.type("a"));
    } else if (arguments.takes("a_scale") || arguments.takes("fast")) {
        setScaledRecipe(workload, arguments, supplied);
    } else {
        workload.recipe = plainRecipeOf(arguments.type("a"), supplied);
        dropWordsWithoutEffect(workload);
    }
    return {workload};
}

} // namespace rafter
