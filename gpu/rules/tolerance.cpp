#include "gpu/rules/tolerance.h"

namespace rafter::gpu {

// Transformed tiles are rounded to the arithmetic's mantissa, and the way back amplifies that.
std::optional<double> transformError(Precision arithmetic) {
    switch (arithmetic) {
    case Precision::Fp64:
        return 0x1p-41;
    case Precision::Fp32:
        return 0x1p-12;
    // Winograd's 4×4 tiles with a 10-bit mantissa err by up to about 2^-5. bf16 would need more,
    // but that would pass wrong results.
    case Precision::Tf32:
    case Precision::Fp16:
        return 0x1p-4;
    default:
        return std::nullopt; // a transform of codes is not the recipe's arithmetic
    }
}

Tolerance toleranceOnGpu(const Workload& workload, const PassPlan& plan, bool transformsInputs) {
    Tolerance tolerance = toleranceOf(workload);
    // A library may round the sum to the output's type before the bias is added.
    if (bitsOf(plan.productType) == 16 && (plan.fused.bias || !plan.epilogue.empty()))
        tolerance.intermediate += plan.productType == DataType::Bf16 ? 0x1p-8 : 0x1p-11;
    // Scaled weights are rounded to 16 bits, and in w4a8 the activations too.
    if (plan.unpacksFirst || plan.method == Method::MixedGraph || plan.method == Method::TensorRows)
        tolerance.term += widened(workload).in == DataType::Bf16 ? 0x1p-6 : 0x1p-9;
    // Hopper's fp8 units truncate every term against the running sum, which gives errors a long
    // tail.
    if (workload.recipe->arithmetic == Precision::Fp8)
        tolerance.term += 0x1p-8;
    if (transformsInputs)
        tolerance.transform = transformError(workload.recipe->arithmetic).value_or(0);
    return tolerance;
}

} // namespace rafter::gpu
