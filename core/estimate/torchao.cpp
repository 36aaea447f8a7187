#include "core/estimate/torchao.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace rafter {
namespace {

constexpr double shortestKernelSeconds = 2e-6;

struct TorchaoDevice {
    std::string_view idPrefix; // torchao matches by prefix too, so every H100 is the same to it
    double bf16Peak;
    double fp8Peak;
    double fp4Peak;
    double bytesPerSecond;
    double peakShare;
    double bandwidthShare;

    double kernelSeconds(double bytes) const {
        return std::max(bytes / (bandwidthShare * bytesPerSecond), shortestKernelSeconds);
    }
};

constexpr auto torchaoDevices = std::to_array<TorchaoDevice>({
    {"h100", 989e12, 1979e12, 0, 2.4e12, 0.78, 0.92},
    {"b200", 2250e12, 4500e12, 9000e12, 7.67232e12, 0.78, 0.92},
    {"gb200", 2250e12, 4500e12, 9000e12, 8e12, 0.78, 0.92},
    {"b300", 2250e12, 4500e12, 14000e12, 8e12, 0.82, 0.84},
    {"mi300x", 1307e12, 2614e12, 0, 5.3e12, 0.78, 0.92},
});

[[noreturn]] void refuse(std::string_view what) {
    throw Unsupported(fmt::format("torchao's model has no {}", what));
}

const TorchaoDevice& torchaoDeviceFor(const Device& device) {
    for (const TorchaoDevice& known : torchaoDevices) {
        if (device.id.starts_with(known.idPrefix))
            return known;
    }
    refuse(device.id + ": only H100, B200, GB200, B300 and MI300X");
}

void requireModelled(const Workload& workload) {
    if (!workload.isProduct())
        refuse(nameOf(workload.op()) + " operation");
    const std::string& recipe = workload.recipe->name;
    const Names known = {"bf16", "fp8-tensorwise", "fp8-rowwise", "mxfp8", "mxfp4", "nvfp4"};
    if (std::ranges::find(known, recipe) == known.end())
        refuse(recipe);
    if (workload.quantize == QuantizeMode::None ||
        (workload.quantize == QuantizeMode::Static && recipe != "nvfp4"))
        refuse(fmt::format("quantize={} for {}", nameOf(workload.quantize), recipe));
    if (workload.pass == Pass::Dgrad || workload.pass == Pass::Wgrad)
        refuse("single backward pass");
    if (gemmView(workload).batch > 1 || workload.hasExperts())
        refuse("batches or groups");
    if (workload.op() == Operation::Gemm)
        return;
    const auto dilated = [](const ConvAxis& axis) { return axis.dilation > 1; };
    if (workload.conv().transposed || std::ranges::any_of(workload.conv().axes, dilated))
        refuse("transposed or dilated convolution");
    if (workload.pass == Pass::Training || (recipe != "bf16" && recipe != "fp8-tensorwise"))
        refuse("convolution but for inference in bf16 and fp8-tensorwise");
}

double torchaoGemmSeconds(const GemmView& view, const Recipe& recipe, const TorchaoDevice& device) {
    const int bits = bitsOf(recipe.weight.element);
    const double peak = bits == 16 ? device.bf16Peak : bits == 8 ? device.fp8Peak : device.fp4Peak;
    if (peak == 0)
        refuse("fp4 peak for this device");
    double read = static_cast<double>(view.m + view.n) * static_cast<double>(view.k);
    // A scale counts as one more element, so an fp4 recipe's cost half a byte.
    if (recipe.needsBlockScaleHardware)
        read += std::floor(read / recipe.weight.scaling.blockColumns);
    const double bytes =
        bits / 8.0 * read + 2 * static_cast<double>(view.m) * static_cast<double>(view.n);
    return std::max(view.flops() / (device.peakShare * peak), device.kernelSeconds(bytes));
}

// The bytes of each kernel around the products. A convolution is charged on its unfolded input.
std::vector<double> inferenceKernelBytes(const Workload& workload, const CostOptions& options) {
    const Recipe& recipe = *workload.recipe;
    const GemmView view = gemmView(workload);
    const auto rows = static_cast<double>(view.m);
    const double elements = rows * static_cast<double>(view.k);
    // Fusion is modelled from the other side: bf16 pays for the activation function before it.
    if (!recipe.isQuantized())
        return options.fusePrevious && workload.op() == Operation::Gemm ? std::vector{4 * elements}
                                                                        : std::vector<double>{};
    if (recipe.name == "fp8-tensorwise")
        return {2 * elements, 3 * elements};
    if (recipe.name == "fp8-rowwise")
        return {3 * elements + 4 * rows};
    const bool findsAmax = recipe.name == "nvfp4" && workload.quantize == QuantizeMode::Dynamic;
    const std::int64_t blocks = view.k / recipe.activation.scaling.blockColumns;
    const double perElement = (findsAmax ? 4 : 2) + bitsOf(recipe.activation.element) / 8.0;
    return {perElement * elements + rows * static_cast<double>(blocks)};
}

std::vector<double> trainingKernelBytes(const Workload& workload, const CostOptions& options) {
    if (!workload.recipe->isQuantized())
        return {};
    // Bytes an element in each kernel, for the input and the gradient, and for the weights.
    std::vector<double> activation;
    std::vector<double> weight;
    const std::string& recipe = workload.recipe->name;
    if (recipe == "fp8-tensorwise") {
        activation = {2, 0, 4};
        weight = {2, 0, 3, 3};
    } else if (recipe == "fp8-rowwise") {
        activation = {5, 3};
        weight = {3, 4, 3};
    } else if (recipe == "mxfp4") {
        activation = weight = {2.5, 2.5};
    } else {
        refuse("training in " + recipe);
    }
    if (options.fusePrevious)
        activation.front() -= 2;
    const GemmShape& gemm = workload.gemm();
    std::vector<double> bytes;
    for (const double perElement : activation) {
        bytes.push_back(perElement * static_cast<double>(gemm.m * gemm.k));
        bytes.push_back(perElement * static_cast<double>(gemm.m * gemm.n));
    }
    for (const double perElement : weight)
        bytes.push_back(perElement * static_cast<double>(gemm.k * gemm.n));
    return bytes;
}

} // namespace

Estimate torchaoEstimate(const Workload& workload, const std::vector<Stage>& stages,
                         const Device& device, const CostOptions& options) {
    const TorchaoDevice& constants = torchaoDeviceFor(device);
    requireModelled(workload);
    double overhead = 0;
    for (const double bytes : workload.pass == Pass::Training
                                  ? trainingKernelBytes(workload, options)
                                  : inferenceKernelBytes(workload, options))
        overhead += constants.kernelSeconds(bytes);

    // Its overhead kernels are not our stages, so the casts share their sum; or else the product.
    const StageKind bearer =
        workload.recipe->isQuantized() ? StageKind::Quantize : StageKind::Product;
    const auto bearers = static_cast<double>(std::ranges::count(stages, bearer, &Stage::kind));
    Estimate estimate{.basis = {"torchao 0.19's roofline model and constants, not calibrated"}};
    for (const Stage& stage : stages) {
        double seconds = stage.kind == bearer ? overhead / bearers : 0;
        if (stage.kind == StageKind::Product)
            seconds += torchaoGemmSeconds(passView(gemmView(workload), stage.pass),
                                          *workload.recipe, constants);
        estimate.stageSeconds.push_back(seconds);
        estimate.seconds += seconds;
    }
    estimate.lowSeconds = estimate.highSeconds = estimate.seconds;
    return estimate;
}

} // namespace rafter
