#include "core/workload/workload.h"

namespace rafter {

const Names& namesOf(Operation) {
    static const Names names = {"gemm", "conv", "observer", "quantize", "kernel"};
    return names;
}

const Names& namesOf(GroupRows) {
    static const Names names = {"stacked", "padded"};
    return names;
}

const Names& namesOf(Layout) {
    static const Names names = {"nhwc", "nchw"};
    return names;
}

const Names& namesOf(Lowering) {
    static const Names names = {"conv", "gemm"};
    return names;
}

const Names& namesOf(Activation) {
    static const Names names = {"none", "relu"};
    return names;
}

const Names& namesOf(Fusion) {
    static const Names names = {"fused", "unfused"};
    return names;
}

const Names& namesOf(QuantizeMode) {
    static const Names names = {"dynamic", "static", "none"};
    return names;
}

const Names& namesOf(Pass) {
    static const Names names = {"inference", "dgrad", "wgrad", "training"};
    return names;
}

const Names& namesOf(Distribution) {
    static const Names names = {"normal", "uniform", "outliers"};
    return names;
}

const Names& namesOf(ObserverKind) {
    static const Names names = {"minmax", "moving-average", "per-channel",
                                "moving-average-per-channel", "histogram"};
    return names;
}

const Names& namesOf(Scheme) {
    static const Names names = {"affine", "symmetric"};
    return names;
}

const Names& namesOf(QuantizedType) {
    static const Names names = {"quint8", "qint8"};
    return names;
}

void dropWordsWithoutEffect(Workload& workload) {
    const Recipe* recipe = workload.recipe;
    if (!recipe || !workload.isProduct())
        return;
    if (!recipe->quantizesActivations()) {
        workload.quantize = QuantizeMode::Dynamic;
        if (workload.out && (bitsOf(*workload.out) == 8 || workload.out == DataType::Int32))
            workload.out.reset();
    }
    if (recipe->arithmetic != Precision::Fp8)
        workload.fastAccumulation = false;
    if (!recipe->isQuantized()) {
        workload.in.reset();
        if (workload.out == recipe->activation.element)
            workload.out.reset();
    }
}

Workload resolved(Workload workload, const Recipe& baseline) {
    if (workload.op == Operation::Observer)
        return workload;
    if (!workload.recipe)
        workload.recipe = &baseline;
    dropWordsWithoutEffect(workload);
    if (workload.op == Operation::Kernel)
        return workload;

    const Recipe& recipe = *workload.recipe;
    DataType wide = (recipe.isQuantized() ? baseline : recipe).activation.element;
    // Against an fp32 baseline, weight-only arithmetic is still 16-bit.
    if (recipe.isWeightOnly() && bitsOf(wide) != 16)
        wide = recipe.activation.element;
    // A quantized baseline has no wide type of its own.
    if (bitsOf(wide) < 16)
        wide = DataType::Bf16;
    workload.in = workload.in.value_or(wide);
    if (workload.isProduct())
        workload.out = workload.out.value_or(wide);
    return workload;
}

Workload baselineOf(const Workload& workload, const Recipe& baseline) {
    Workload plain = workload;
    plain.recipe = &baseline;
    plain.in.reset();
    plain.out.reset();
    plain.fastAccumulation = false;
    plain.quantize = QuantizeMode::Dynamic;
    plain.fusion = Fusion::Fused;
    plain.conv.lowering = Lowering::Conv;
    return resolved(std::move(plain), baseline);
}

OperandFormat activationFormat(const Workload& workload) {
    OperandFormat format = workload.recipe->activation;
    if (workload.recipe->isWeightOnly())
        format.element = workload.in.value_or(format.element);
    if (workload.op == Operation::Conv && format.scaling.granularity == Granularity::Row)
        format.scaling.granularity = Granularity::Tensor;
    return format;
}

Precision arithmeticOf(const Workload& workload) {
    if (workload.op == Operation::Observer || workload.op == Operation::Quantize)
        return Precision::Fp32;
    if (workload.recipe->isWeightOnly() && workload.in == DataType::Fp16)
        return Precision::Fp16;
    return workload.recipe->arithmetic;
}

} // namespace rafter
