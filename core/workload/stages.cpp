#include "core/workload/stages.h"

#include "core/base/units.h"
#include "core/workload/operation.h"
#include "core/workload/traffic.h"

#include <fmt/format.h>

namespace rafter {
namespace {

// Each step takes over from the product the scales or the bias that it applies.
void appendEpilogue(const Workload& workload, const ProductTraffic& traffic, const Matrix& output,
                    std::vector<Stage>& stages) {
    const std::size_t product = stages.size() - 1;
    const bool scalesAfterwards = workload.recipe->weight.scaling.granularity != Granularity::Block;
    for (const EpilogueStep& step : unfusedSteps(workload)) {
        double takenOver = 0;
        if (step.kind == EpilogueStep::Bias)
            takenOver = traffic.biasBytes;
        else if (step.kind == EpilogueStep::Dequantize && scalesAfterwards)
            takenOver = traffic.scaleBytes;
        stages[product].bytes -= takenOver;
        stages.push_back({nameOf(step.kind), StageKind::Epilogue, Pass::Inference, 0,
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
    const ProductTraffic traffic = productTraffic(workload, pass);
    stages.push_back({forward ? (workload.convolves() ? "conv" : "gemm") : nameOf(pass),
                      StageKind::Product, pass, gemmView(workload).flops(), traffic.total(),
                      arithmeticOf(workload)});
    if (forward)
        appendEpilogue(workload, traffic, operands.output, stages);

    if (changesLayout(workload) && pass != Pass::Wgrad)
        stages.push_back({passStage(pass, "to-nchw"), StageKind::Layout, pass, 0,
                          2 * operands.output.bytes(outputTypeOf(workload, pass))});
}

} // namespace

std::string passStage(Pass pass, const std::string& step) {
    return pass == Pass::Inference ? step : nameOf(pass) + "-" + step;
}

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

std::string stepOfStage(const std::string& name) {
    for (const char* step : {"to-nhwc", "amax", "quantize", "dequantize", "epilogue", "to-nchw"}) {
        if (name == passStage(Pass::Dgrad, step) || name == passStage(Pass::Wgrad, step))
            return step;
    }
    return name;
}

std::vector<Stage> expandStages(const Workload& workload, const CostOptions& options) {
    return workload.rules().stages(workload, options);
}

std::vector<Stage> productStages(const Workload& workload, const CostOptions& options) {
    std::vector<Stage> stages;
    for (const Pass pass : passesOf(workload))
        appendPass(workload, pass, options, stages);
    return stages;
}

std::string perElementFactors(const Workload& workload, std::int64_t elements) {
    return fmt::format("{:.0f} × {} elements",
                       totalFlops(expandStages(workload)) / static_cast<double>(elements),
                       formatCount(elements));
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
        steps.push_back({EpilogueStep::Dequantize, workload.recipe->accumulator, between});
    if (workload.bias)
        steps.push_back({EpilogueStep::Bias, between, between});
    if (workload.activation == Activation::Relu)
        steps.push_back({EpilogueStep::Relu, between, between});
    if (bitsOf(out) == 8)
        steps.push_back({EpilogueStep::Requantize, between, out});
    if (!steps.empty())
        steps.back().to = out;
    return steps;
}

bool changesLayout(const Workload& workload) {
    return workload.isChannelsFirst() &&
           (workload.isLowered() || workload.recipe->quantizesActivations());
}

} // namespace rafter
