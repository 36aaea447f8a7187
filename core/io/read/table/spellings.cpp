#include "core/io/read/table/spellings.h"

#include "core/base/text_search.h"

#include <fmt/format.h>

namespace rafter {
namespace {

std::string withoutNamespace(std::string_view text) {
    return squashed(text.substr(text.find_last_of(".:") + 1));
}

std::optional<OperationSpelling> findConvolution(std::string name) {
    OperationSpelling spelling{Operation::Conv};
    for (const int axes : {1, 2, 3}) {
        const std::string mark = fmt::format("{}d", axes);
        if (containsText(name, mark))
            spelling.spatialAxes = axes;
        replaceAll(name, mark, "");
    }
    if (isListed(name, "convtranspose transposedconv deconv deconvolution"))
        spelling.words = {{"transposed", "1"}};
    else if (isListed(name, "depthwise depthwiseconv depthwiseconvolution dwconv convdw"))
        spelling.isDepthwise = true;
    else if (!isListed(name, "conv convolution pointwiseconv pwconv"))
        return std::nullopt;
    return spelling;
}

} // namespace

std::optional<OperationSpelling> findOperation(std::string_view text) {
    using enum Operation;
    const std::string name = withoutNamespace(text);
    if (const auto op = fromName<Operation>(name))
        return OperationSpelling{op};
    if (isListed(name, "bmm batchmatmul batchedmatmul batchedgemm"))
        return OperationSpelling{.op = Gemm, .isBatched = true};
    if (isListed(name, "linear dense fc fullyconnected innerproduct"))
        return OperationSpelling{.op = Gemm, .isLayer = true};
    if (isListed(name, "matmul mm gemv"))
        return OperationSpelling{Gemm};
    if (name == "addmm")
        return OperationSpelling{Gemm, 0, {{"bias", "1"}}};
    if (name == "quantizestatictensor")
        return OperationSpelling{
            Quantize, 0, {{"recipe", "fp8-tensorwise"}, {"quantize", "static"}}};
    if (name == "quantizedynamictoken")
        return OperationSpelling{Quantize, 0, {{"recipe", "fp8-rowwise"}}};
    if ((containsAny(name, {"pool", "norm"}) && !containsAny(name, {"conv", "linear"})) ||
        isListed(name, "relu relu6 gelu silu swish sigmoid tanh softmax add mul concat flatten "
                       "reshape dropout bn embedding input identity activation upsample"))
        return OperationSpelling{};
    return findConvolution(name);
}

std::vector<Word> recipeWords(std::string_view text) {
    struct Spellings {
        const char* names;
        const char* words;
    };
    static const std::vector<Spellings> table = {
        {"float64 double f64", "recipe=fp64"},
        {"float32 float f32 single", "recipe=fp32"},
        {"tensorfloat32", "recipe=tf32"},
        {"float16 half f16", "recipe=fp16"},
        {"bfloat16 bfp16", "recipe=bf16"},
        {"i8 s8 w8a8 int8sq", "recipe=int8"},
        {"int8wo", "recipe=w8a16"},
        {"int4wo bf16int4 bf16i4 f16int4 fp16int4", "recipe=w4a16"},
        {"fp8 float8 e4m3 fp8e4m3 float8e4m3fn rowwise bf16tofp8", "recipe=fp8-rowwise"},
        {"fp8groupwise fp8blockwise fp8blockscale", "recipe=fp8-block"},
        {"tensorwise fp8pertensor", "recipe=fp8-tensorwise"},
        {"fp8prequant", "recipe=fp8-tensorwise quantize=none"},
        {"mxfp8cublas", "recipe=mxfp8"},
        {"mxfp4cutlass", "recipe=mxfp4"},
        {"nvfp4static nvfp4noglobalscale", "recipe=nvfp4 quantize=static"},
    };
    const std::string name = withoutNamespace(text);
    for (const Recipe& recipe : allRecipes()) {
        if (squashed(recipe.name) == name)
            return {{"recipe", recipe.name}};
    }
    for (const Spellings& spellings : table) {
        if (isListed(name, spellings.names))
            return splitWords(spellings.words).words;
    }
    return {};
}

std::optional<DataType> dataTypeNamed(std::string_view text) {
    using enum DataType;
    static const std::vector<std::pair<DataType, const char*>> table = {
        {Fp64, "fp64 float64 double f64"},
        {Fp32, "fp32 float32 float f32 tf32"},
        {Fp16, "fp16 float16 half f16"},
        {Bf16, "bf16 bfloat16"},
        {Int32, "int32 int i32 s32"},
        {Int8, "int8 signedchar char i8 s8"},
        {Int4, "int4 i4 s4"},
        {E4m3, "e4m3 fe4m3 fp8 f8 f8fnuz float8e4m3fn float8e4m3fnuz"},
        {E5m2, "e5m2 fe5m2 bf8 bf8fnuz float8e5m2 float8e5m2fnuz"},
        {E2m1, "e2m1 fe2m1 f4 fp4 float4e2m1fnx2"},
        {E8m0, "e8m0 float8e8m0fnu"}};
    if (text.ends_with("_r")) // real, as against complex
        text.remove_suffix(2);
    const std::string name = withoutNamespace(text);
    for (const auto& [type, names] : table) {
        if (isListed(name, names))
            return type;
    }
    return std::nullopt;
}

bool namesNarrowType(std::string_view name) {
    return containsAny(squashed(name),
                       {"int2",   "int4", "int6", "int8", "fp4",   "fp6",   "fp8",  "float4",
                        "float8", "nf4",  "e4m3", "e5m2", "e2m1",  "w2a",   "w3a",  "w4a",
                        "w6a",    "w8a",  "a8w",  "a4w",  "a16w4", "a16w8", "f8f8", "f4f4",
                        "f8i4",   "16i4", "i8i8", "2bit", "3bit",  "4bit",  "8bit"});
}

bool hintsAtQuantization(std::string_view name) {
    const std::string plain = squashed(name);
    return namesNarrowType(name) ||
           (containsAny(plain, {"awq", "gptq", "marlin", "machete", "quant", "rowwise",
                                "tensorwise", "groupwise", "blockscale", "scaledmm", "deepgemm"}) &&
            !containsAny(plain, {"unquant", "noquant", "nonquant"}));
}

bool isPlainFp8(std::string_view text) {
    return isListed(withoutNamespace(text), "fp8 float8 e4m3 fp8e4m3 float8e4m3fn");
}

std::string passName(std::string_view text) {
    const std::string name = squashed(text);
    if (isListed(name, "forward fwd fprop"))
        return nameOf(Pass::Inference);
    if (isListed(name, "bwddata backwarddata"))
        return nameOf(Pass::Dgrad);
    if (isListed(name, "wrw bwdweight bwdweights bwdfilter backwardweights backwardfilter"))
        return nameOf(Pass::Wgrad);
    return std::string(text);
}

} // namespace rafter
