#include "core/base/error.h"
#include "core/base/files.h"
#include "core/quant/buffers.h"
#include "gpu/product/libraries.h"
#include "tests/gpu/cases/on_gpu.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace rafter::gpu {
namespace {

using ConvOnGpu = OnGpu;
using Numbers = std::vector<std::int64_t>;

const std::string small = "conv batch=2 cin=16 cout=16 size=5x4 kernel=3 pad=1";

TEST_F(ConvOnGpu, Unquantized) {
    expectVerified({small + " bias=1 act=relu recipe=fp64,fp32,tf32,fp16,bf16 layout=nhwc,nchw",
                    small + " bias=1 act=relu fusion=unfused recipe=fp32 layout=nhwc,nchw"});
}

TEST_F(ConvOnGpu, FusedChains) {
    const std::string chain = " bias=1 act=relu data=outliers";
    expectVerified(
        {"conv cin=16 cout=32 size=9,5x4,3x4x5 kernel=3 pad=1 recipe=int8 out=int8" + chain,
         "conv cin=16 cout=32 size=9,3x4x5 kernel=3 pad=1 recipe=fp8-rowwise out=e4m3" + chain,
         small + " recipe=fp8-tensorwise fast_accum=1", small + " recipe=int8 out=int32",
         "gemm m=24 n=32 k=48 recipe=int8 out=int8" + chain});
    // A fallback verifies just as well, with a stage of its own after the convolution.
    for (const char* types : {"int8 out=int8", "fp8-rowwise out=e4m3"}) {
        const Result result = measure(
            "conv cin=16 cout=32 size=9 kernel=3 pad=1 quantize=none recipe=" + (types + chain));
        if (result.status != Status::Unsupported) {
            EXPECT_THAT(stageNames(result), ::testing::ElementsAre("conv")) << types;
        }
    }
}

TEST_F(ConvOnGpu, UnfusedChainsTakeMoreMemory) {
    const std::string words = small + " bias=1 act=relu recipe=int8 out=int8 fusion=";
    expectVerified({words + "unfused"});
    if (IsSkipped() || HasFailure())
        return;
    EXPECT_GT(measure(words + "unfused").figures.at(figure::peakMemoryBytes),
              measure(words + "fused").figures.at(figure::peakMemoryBytes));
}

TEST_F(ConvOnGpu, PaddedChannels) {
    expectVerified(
        {"conv batch=2 cin=3 cout=5 size=7x6 kernel=3 stride=2 bias=1 recipe=int8 layout=nhwc,nchw "
         "quantize=dynamic,none",
         "conv cin=20 cout=24 size=4x4 kernel=1 bias=1 recipe=int8 fusion=fused,unfused"});
}

TEST_F(ConvOnGpu, Geometry) {
    expectVerified(
        {"conv batch=2 cin=32 cout=32 size=7x9 kernel=3x2 stride=1x2 dilation=2x1 pad=2:0x1 "
         "groups=1,2 "
         "recipe=fp32,int8",
         "conv cin=16 cout=16 groups=16 size=5x5 kernel=3 bias=1 act=relu recipe=fp32,int8"});
}

TEST_F(ConvOnGpu, BackwardAndTransposed) {
    const std::string shape = "conv cin=16 cout=32 kernel=3 stride=2 pad=1 pass=training bias=1";
    expectVerified(
        {shape + " batch=2 size=5x4 groups=2 recipe=fp32 layout=nhwc,nchw",
         shape +
             " batch=2 size=3x4 groups=1,2 transposed=1 output_pad=1 recipe=fp32 layout=nhwc,nchw",
         shape + " batch=16 size=2x3 transposed=0,1 recipe=fp8-rowwise"});
}

TEST_F(ConvOnGpu, LoweredToAGemm) {
    expectVerified(
        {"conv batch=2 cin=32 cout=48 size=3x2 kernel=1 lowering=gemm bias=1 pass=training "
         "layout=nhwc,nchw recipe=bf16,int8,fp8-rowwise,fp8-block",
         "conv cin=32 cout=16 size=4x4 kernel=1 lowering=gemm recipe=int8 out=int8"});
    EXPECT_THAT(measure(small + " lowering=gemm").message, ::testing::HasSubstr("needs kernel=1"));
}

// [outer, channels, rest] as [outer × rest, channels], in a matrix of `stride` columns.
std::vector<std::byte> channelsLastCodes(const nlohmann::json& values, Numbers shape,
                                         std::int64_t stride) {
    shape.resize(4, 1);
    const std::int64_t rest = shape[2] * shape[3];
    std::vector<std::byte> codes(shape[0] * rest * stride);
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
        const std::int64_t plane = index / rest;
        codes[(plane / shape[1] * rest + index % rest) * stride + plane % shape[1]] =
            static_cast<std::byte>(values[index].get<int>());
    }
    return codes;
}

Workload referenceWorkload(const nlohmann::json& reference) {
    Numbers x = reference["x_shape"];
    Numbers w = reference["w_shape"];
    x.resize(4, 1);
    w.resize(4, 1);
    const auto pair = [&](const char* key, std::int64_t otherwise) {
        const Numbers values = reference.value(key, Numbers{otherwise, otherwise});
        return fmt::format("{}x{}", values[0], values[1]);
    };
    const bool linear = reference["op"] == "linear" && x[1] % 16 == 0;
    const std::string shape =
        linear ? fmt::format("gemm m={} n={} k={}", x[0], w[0], x[1])
               : fmt::format("conv batch={} cin={} cout={} size={}x{} kernel={}x{} stride={} "
                             "pad={} dilation={}",
                             x[0], x[1], w[0], x[2], x[3], w[2], w[3], pair("stride", 1),
                             pair("padding", 0), pair("dilation", 1));
    return resolvedWords(fmt::format("{} recipe=int8 out=int8 bias={:d} act={}", shape,
                                     !reference["bias"].is_null(),
                                     reference["relu"].get<bool>() ? "relu" : "none"));
}

std::vector<std::int8_t> runReference(Libraries& libraries, const Workload& workload,
                                      const PassPlan& plan, const nlohmann::json& reference) {
    Buffers buffers(libraries.gpu());
    const std::unique_ptr<Product> product = libraries.makeProduct(buffers, workload, plan);
    const std::int64_t channels = plan.right.source.storedChannels;
    const std::int64_t outputs = plan.output.storedColumns();
    const std::int64_t rows = plan.left.source.storedRows();
    const ProductSlots slots{
        {buffers.add(rows * channels), buffers.add(4 * rows)},
        {buffers.add(plan.right.source.storedBytes(DataType::Int8)), buffers.add(4 * outputs)},
        buffers.add(plan.output.storedBytes(DataType::Int8)),
        buffers.add(4 * outputs),
        buffers.add(4)};
    buffers.allocate(CacheMode::Warm);
    const auto upload = [&](const Slot& slot, const std::vector<float>& values) {
        buffers.upload(slot, encodeValues(DataType::Fp32, values));
    };
    buffers.upload(slots.left.elements,
                   channelsLastCodes(reference["x"], reference["x_shape"], channels));
    buffers.upload(slots.right.elements,
                   channelsLastCodes(reference["w"], reference["w_shape"], channels));
    upload(slots.left.scales, std::vector(rows, reference["x_scale"].get<float>()));
    upload(slots.right.scales, std::vector(outputs, reference["w_scale"][0].get<float>()));
    upload(slots.outputMultiplier, {1 / reference["y_scale"].get<float>()});
    if (workload.bias)
        upload(slots.bias, reference["bias"]);
    product->choose(slots);
    product->run(0);
    return buffers.download<std::int8_t>(slots.output);
}

void expectReferenceCodes(Libraries& libraries, const nlohmann::json& reference) {
    const Workload workload = referenceWorkload(reference);
    for (const PassPlan& plan : planPass(workload, Pass::Inference, libraries.platform())) {
        if (!plan.epilogue.empty())
            break;
        try {
            const std::vector<std::int8_t> found =
                runReference(libraries, workload, plan, reference);
            const auto expected = channelsLastCodes(reference["y"], reference["y_shape"],
                                                    plan.output.storedColumns());
            ASSERT_EQ(found.size(), expected.size());
            for (std::size_t index = 0; index < found.size(); ++index)
                ASSERT_NEAR(found[index], static_cast<std::int8_t>(expected[index]), 1)
                    << "at " << index;
            return;
        } catch (const Unsupported&) {
            continue; // with more padding
        }
    }
    ADD_FAILURE() << "no engine fuses it";
}

TEST_F(ConvOnGpu, MatchesPyTorchsQuantizedOperatorsWithinOneCode) {
    const Gpu gpu(0);
    Libraries libraries(gpu);

#ifndef RAFTER_HAVE_CUDNN
    GTEST_SKIP() << "built without cuDNN";
#endif

    const auto file = nlohmann::json::parse(readFile(test::dataPath("reference/qconv.json")));
    int checked = 0;
    for (const nlohmann::json& reference : file["cases"]) {
        if (reference["cudnn_graph_eligible"].get<bool>()) {
            SCOPED_TRACE(reference["name"].get<std::string>());
            expectReferenceCodes(libraries, reference);
            ++checked;
        }
    }
    EXPECT_EQ(checked, 11);
}

} // namespace
} // namespace rafter::gpu
