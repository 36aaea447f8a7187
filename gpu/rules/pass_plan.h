#pragma once

#include "core/workload/geometry.h"
#include "gpu/rules/platform.h"
#include "gpu/rules/tensor_layout.h"

// One way to run one pass of a GEMM or convolution, decided without a device.
namespace rafter::gpu {

enum class Method {
    Matmul,        // one cuBLASLt call, strided over a batch if there is one
    MatmulLoop,    // one call for each matrix
    GroupedMatmul, // cuBLASLt's grouped call
    GroupedCall,   // cublasGemmGroupedBatchedEx
    Graph,         // cuDNN
    GroupedGraph,  // cuDNN's product for a mixture of experts
    MixedGraph,    // cuDNN's product of 16-bit activations by packed weights
    FewRows,       // our own kernel for packed weights
    TensorRows,    // and the one that uses tensor cores
};

// What is done to a sum, in this order.
struct Finish {
    bool scales = false;
    bool bias = false;
    bool relu = false;
    bool requantizes = false;

    bool operator==(const Finish&) const = default;
};

// A pass of our own kernel over the output.
struct EpiloguePass {
    std::string stage;
    DataType to = DataType::Fp32;
    Finish finish;
    bool inPlace = false;
};

struct PassPlan {
    Pass pass = Pass::Inference;
    std::string stage; // the product's
    Method method = Method::Matmul;
    bool unpacksFirst = false; // the method multiplies 16-bit copies of the operands
    OperandLayout left;
    OperandLayout right;
    TensorLayout output;

    DataType productType = DataType::Fp32; // what the library writes
    Finish fused;                          // what the library does before writing
    std::vector<EpiloguePass> epilogue;
    DataType biasType = DataType::Fp32;

    double wastedFlops = 0;
    // A warning, if the plan does not run as the words ask and no other plan does better.
    std::string caveat;

    bool usesCudnn() const {
        return method == Method::Graph || method == Method::GroupedGraph ||
               method == Method::MixedGraph;
    }
    bool usesOwnKernel() const { return method == Method::FewRows || method == Method::TensorRows; }
    const char* provider() const;
    DataType outputType() const { return epilogue.empty() ? productType : epilogue.back().to; }
};

// The plans that the worker times against each other, the most likely winner first. The workload
// must be resolved, and accepted by whyLibrariesRefuse().
std::vector<PassPlan> planPass(const Workload& workload, Pass pass, const Platform& platform);

// The 16-bit product that a plan which unpacksFirst leaves to the library. `type` is the `in` of
// the widened workload.
Workload widened(Workload workload);
PassPlan widened(PassPlan plan, DataType type);

// The one operand of a `quantize`.
OperandLayout planQuantize(const Workload& workload);

// Converts a tensor from its natural form in a plan (see tensor_layout.h) to the shape that
// operandShape() gives it.
Values asVerified(const Workload& workload, Pass pass, Side side, Values natural);

} // namespace rafter::gpu
