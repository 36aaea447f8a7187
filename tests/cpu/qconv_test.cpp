#include "core/base/files.h"
#include "core/protocol/result_json.h"
#include "cpu/product/pipeline.h"
#include "tests/support/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace rafter::cpu {
namespace {

using Json = nlohmann::json;

std::string layerWords(const Json& layer) {
    const std::vector<int> x = layer["x_shape"];
    const std::vector<int> w = layer["w_shape"];
    if (layer["op"] == "linear")
        return fmt::format("gemm m={} n={} k={}", x[0], w[0], x[1]);
    const auto pair = [&](const char* key) {
        return fmt::format("{}x{}", layer[key][0].get<int>(), layer[key][1].get<int>());
    };
    return fmt::format("conv layout=nchw batch={} cin={} cout={} size={}x{} kernel={}x{} stride={} "
                       "pad={} dilation={} groups={}",
                       x[0], x[1], w[0], x[2], x[3], w[2], w[3], pair("stride"), pair("padding"),
                       pair("dilation"), layer["groups"].get<int>());
}

// From PyTorch's [outer, channels, ...] to channels last.
HostOperand operandOf(const Json& layer, const std::string& name) {
    std::vector<std::byte> codes;
    for (const Json& code : layer[name])
        codes.push_back(static_cast<std::byte>(code.get<int>()));
    const std::vector<std::int64_t> shape = layer[name + "_shape"];
    return {
        transposedEach(codes, DataType::Int8, shape[0], std::ssize(codes) / shape[0] / shape[1]),
        DataType::Int8};
}

ProductInputs inputsOf(const Json& layer) {
    ProductInputs inputs{operandOf(layer, "x"), operandOf(layer, "w")};
    inputs.left.scales = {layer["x_scale"].get<float>()};
    inputs.left.zeroPoint = layer["x_zero_point"];
    inputs.right.scales = layer["w_scale"].get<std::vector<float>>();
    inputs.right.scales.resize(layer["w_shape"][0], inputs.right.scales.front());
    if (!layer["bias"].is_null())
        inputs.bias = layer["bias"].get<std::vector<float>>();
    inputs.outputScale = layer["y_scale"];
    inputs.outputZeroPoint = layer["y_zero_point"];
    return inputs;
}

void expectPyTorchsCodes(const Json& layer, const std::string& fusion) {
    const Workload workload = parseResolved(fmt::format(
        "{} recipe=int8 quantize=none out=int8 bias={:d} act={} fusion={}", layerWords(layer),
        !layer["bias"].is_null(), layer["relu"].get<bool>() ? "relu" : "none", fusion));
    HostCase host;
    const Buffer output = addProduct(host, Product(workload, Pass::Inference), inputsOf(layer));
    EXPECT_EQ(host.runAndCheck(), std::nullopt);

    const std::vector<int> expected = layer["y"];
    ASSERT_EQ(output.bytes, std::ssize(expected));
    for (std::size_t index = 0; index < expected.size(); ++index)
        ASSERT_NEAR(host.at<std::int8_t>(output)[index], expected[index], 1) << "element " << index;
    for (const Step& step : host.prepared().steps)
        EXPECT_TRUE(fusion == "unfused" || step.stage != "dequantize")
            << "the library must fuse it";
}

TEST(QuantizedLayers, MatchPyTorchWithinOneCodeFusedAndUnfused) {
    const Json layers = Json::parse(readFile(test::dataPath("reference/qconv.json")))["cases"];
    ASSERT_EQ(layers.size(), 14U);
    for (const Json& layer : layers) {
        for (const std::string fusion : {"fused", "unfused"}) {
            SCOPED_TRACE(layer["name"].get<std::string>() + ", " + fusion);
            expectPyTorchsCodes(layer, fusion);
        }
    }
}

} // namespace
} // namespace rafter::cpu
