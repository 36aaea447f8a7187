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
    if (isListed(name, "matmul mm gemv linear dense fc fullyconnected innerproduct"))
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
        {"fp8groupwise fp8blockwise", "recipe=fp8-block"},
        {"tensorwise", "recipe=fp8-tensorwise"},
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
