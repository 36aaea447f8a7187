#include "core/workload/stages.h"

#include "core/workload/traffic.h"

namespace rafter {
namespace {

constexpr double floatBytes = 4;

void appendCasts(const Workload& workload, Pass pass, const std::vector<Matrix>& tensors,
                 const CostOptions& options, std::vector<Stage>& stages) {
    if (!workload.recipe->quantizesActivations() || workload.quantize == QuantizeMode::None)
        return;
    const OperandFormat format = activationFormat(workload);
    double readBytes = 0;
    double writtenBytes = 0;
    for (const Matrix& tensor : tensors) {
        readBytes += tensor.bytes(workload.in.value());
        writtenBytes += tensor.bytes(format.element) + tensor.scaleBytes(format.scaling);
    }
    const std::size_t first = stages.size();
    if (workload.quantize == QuantizeMode::Dynamic && needsAmaxPass(format.scaling))
        stages.push_back({passStage(pass, "amax"), StageKind::Amax, pass, 0,
                          readBytes + floatBytes * static_cast<double>(tensors.size())});
    stages.push_back(
        {passStage(pass, "quantize"), StageKind::Quantize, pass, 0, readBytes + writtenBytes});
    // wgrad casts tensors that were stored long before, so nothing can be fused into it.
    if (options.fusePrevious && pass != Pass::Wgrad) {
        stages[first].bytes -= readBytes;
        stages[first].inputIsFused = true;
    }
}

// Each step takes over from the product the scales or the bias that it applies.
void appendEpilogue(const Workload& workload, const ProductTraffic& traffic, const Matrix& output,
                    std::vector<Stage>& stages) {
    const std::size_t product = stages.size() - 1;
    const bool scalesAfterwards = workload.recipe->weight.scaling.granularity != Granularity::Block;
    for (const EpilogueStep& step : unfusedSteps(workload)) {
        double takenOver = 0;
        if (step.name == "bias")
            takenOver = traffic.biasBytes;
        else if (step.name == "dequantize" && scalesAfterwards)
            takenOver = traffic.scaleBytes;
        stages[product].bytes -= takenOver;
        stages.push_back({step.name, StageKind::Epilogue, Pass::Inference, 0,
                          output.bytes(step.from) + output.bytes(step.to) + takenOver});
    }
}

void appendPass(const Workload& workload, Pass pass, const CostOptions& options,
                std::vector<Stage>& stages) {
    const Operands operands = operandsOf(workload, pass);
    std::vector<Matrix> activations = {operands.left};
    if (pass == Pass::Wgrad)
        activations.push_back(operands.right);

    if (changesLayout(workload)) {
        const DataType type = workload.quantize == QuantizeMode::None
                                  ? activationFormat(workload).element
                                  : workload.in.value();
        double bytes = 0;
        for (const Matrix& tensor : activations)
            bytes += 2 * tensor.bytes(type);
        stages.push_back({passStage(pass, "to-nhwc"), StageKind::Layout, pass, 0, bytes});
    }
    appendCasts(workload, pass, activations, options, stages);

    const bool forward = pass == Pass::Inference;
    const bool convolves =
        workload.op == Operation::Conv && workload.conv.lowering == Lowering::Conv;
    const ProductTraffic traffic = productTraffic(workload, pass);
    stages.push_back({forward ? (convolves ? "conv" : "gemm") : nameOf(pass), StageKind::Product,
                      pass, gemmView(workload).flops(), traffic.total()});
    if (forward)
        appendEpilogue(workload, traffic, operands.output, stages);

    if (changesLayout(workload) && pass != Pass::Wgrad)
        stages.push_back({passStage(pass, "to-nchw"), StageKind::Layout, pass, 0,
                          2 * operands.output.bytes(outputTypeOf(workload, pass))});
}

// Alone, a cast has a place on the roofline only if its arithmetic is counted: one operation an
// element to find the largest, and one to scale.
std::vector<Stage> quantizeStages(const Workload& workload, const CostOptions& options) {
    const Matrix input{workload.gemm.m, workload.gemm.k};
    std::vector<Stage> stages;
    appendCasts(workload, Pass::Inference, {input}, options, stages);
    stages.back().flops = input.elements();
    if (workload.quantize == QuantizeMode::Dynamic)
        stages.front().flops += input.elements();
    return stages;
}

// Operations an element: two comparisons; subtract, scale and count for a histogram; scale, shift,
// round, clamp twice, and shift and scale back to fake-quantize.
std::vector<Stage> observerStages(const ObserverSpec& observer) {
    const Matrix tensor{1, elementCount(observer)};
    const auto channels = static_cast<double>(channelCount(observer));
    const double pairBytes = 2 * floatBytes * channels; // min and max, or scale and zero point
    const bool histogram = observer.kind == ObserverKind::Histogram;
    const double binBytes = histogram ? 8.0 * static_cast<double>(observer.bins) : 0;
    // A histogram's bins depend on the batch's range, so it reads the tensor twice.
    std::vector<Stage> stages = {
        {"observe", StageKind::Observe, Pass::Inference, (histogram ? 5 : 2) * tensor.elements(),
         (histogram ? 2 : 1) * tensor.bytes(observer.type) + pairBytes + binBytes},
        {"qparams", StageKind::Qparams, Pass::Inference, 0, 2 * pairBytes + binBytes}};
    if (observer.fakeQuantize)
        stages.push_back({"fake_quantize", StageKind::FakeQuantize, Pass::Inference,
                          7 * tensor.elements(), 2 * tensor.bytes(observer.type) + pairBytes});
    return stages;
}

} // namespace

std::string passStage(Pass pass, const std::string& step) {
    return pass == Pass::Inference ? step : nameOf(pass) + "-" + step;
}

std::vector<Stage> expandStages(const Workload& workload, const CostOptions& options) {
    if (workload.op == Operation::Observer)
        return observerStages(workload.observer);
    if (workload.op == Operation::Quantize)
        return quantizeStages(workload, options);
    if (workload.op == Operation::Kernel)
        return {{"kernel", StageKind::Other, Pass::Inference, workload.kernel.flops,
                 workload.kernel.bytes}};
    std::vector<Stage> stages;
    for (const Pass pass : passesOf(workload))
        appendPass(workload, pass, options, stages);
    return stages;
}

double totalFlops(const std::vector<Stage>& stages) {
    double flops = 0;
    for (const Stage& stage : stages)
        flops += stage.flops;
    return flops;
}

double totalBytes(const std::vector<Stage>& stages) {
    double bytes = 0;
    for (const Stage& stage : stages)
        bytes += stage.bytes;
    return bytes;
}

std::vector<EpilogueStep> unfusedSteps(const Workload& workload) {
    std::vector<EpilogueStep> steps;
    if (workload.fusion == Fusion::Fused)
        return steps;
    const DataType out = workload.out.value();
    const bool quantized = workload.recipe->quantizesActivations();
    const DataType between = quantized ? DataType::Fp32 : out;
    if (quantized && out != DataType::Int32)
        steps.push_back({"dequantize", workload.recipe->accumulator, between});
    if (workload.bias)
        steps.push_back({"bias", between, between});
    if (workload.activation == Activation::Relu)
        steps.push_back({"relu", between, between});
    if (bitsOf(out) == 8)
        steps.push_back({"requantize", between, out});
    if (!steps.empty())
        steps.back().to = out;
    return steps;
}

bool changesLayout(const Workload& workload) {
    return workload.op == Operation::Conv && workload.conv.layout == Layout::Nchw &&
           (workload.conv.lowering == Lowering::Gemm || workload.recipe->quantizesActivations());
}

} // namespace rafter
