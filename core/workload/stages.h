#pragma once

#include "core/workload/geometry.h"

namespace rafter {

enum class StageKind {
    Layout,       // "to-nhwc", "to-nchw"
    Amax,         // "amax"
    Quantize,     // "quantize"
    Product,      // "gemm" or "conv" forward, "dgrad", "wgrad"
    Epilogue,     // unfused only: "dequantize", "bias", "relu", "requantize"
    Observe,      // "observe"
    Qparams,      // "qparams"
    FakeQuantize, // "fake_quantize"
    Given,        // "kernel"
    Fused,        // "attention", "moe", "allreduce"
    Other,
};

// The roof over what one device can send to the others.
constexpr const char* linkRoof = "link";

// A step that makes at least one pass over memory. The casts of a backward pass carry its name in
// front, as in "wgrad-quantize". Workers label the stages that they time with the same names.
struct Stage {
    std::string name;
    StageKind kind = StageKind::Other;
    Pass pass = Pass::Inference;
    double flops = 0; // 0 for the steps around a product, which only move data
    double bytes = 0; // compulsory: each operand once, scales included, no padding
    Precision precision = Precision::Fp32; // of the FLOPs, which decides their roof
    std::string_view memoryRoof = "dram";  // the memory roof that limits `bytes`
    bool inputIsFused = false;             // `bytes` then leaves out reading the input
};

std::string passStage(Pass pass, const std::string& step); // the name of such a stage

// The inverse of passStage(): "quantize" for "wgrad-quantize". Any other name is returned as it is.
std::string stepOfStage(const std::string& name);

struct CostOptions {
    bool operator==(const CostOptions&) const = default;

    // The operation before produces the input in registers, so the cast's first read is free.
    bool fusePrevious = false;
};

// The stages of a resolved workload, in the order in which they run.
std::vector<Stage> expandStages(const Workload& workload, const CostOptions& options = {});

// The stages of any GEMM or convolution. Their OperationRules call this.
std::vector<Stage> productStages(const Workload& workload, const CostOptions& options);
// "2 × 4,096 elements", for the rules of a stream.
std::string perElementFactors(const Workload& workload, std::int64_t elements);

double totalFlops(const std::vector<Stage>& stages);
double totalBytes(const std::vector<Stage>& stages);

// The bytes of the tensors that a product reads and writes, as they enter its stage.
struct ProductTraffic {
    double leftBytes = 0;  // activations, or the output's gradient
    double rightBytes = 0; // weights, or for wgrad the activations
    double scaleBytes = 0;
    double biasBytes = 0;
    double addendBytes = 0;
    double outputBytes = 0;

    double total() const {
        return leftBytes + rightBytes + scaleBytes + biasBytes + addendBytes + outputBytes;
    }
};
ProductTraffic productTraffic(const Workload& workload, Pass pass);

// The steps after the forward product when fusion=unfused, with a tensor in memory between each
// two. In a quantized recipe the first tensor has the accumulator's type, and the others are fp32
// until the last step writes `out`. In other recipes all have the type `out`.
struct EpilogueStep {
    enum Kind { Dequantize, Bias, Relu, Requantize };
    Kind kind = Dequantize;
    DataType from = DataType::Fp32;
    DataType to = DataType::Fp32;
};
template <>
inline const Names enumNames<EpilogueStep::Kind> = {"dequantize", "bias", "relu", "requantize"};
std::vector<EpilogueStep> unfusedSteps(const Workload& workload);

// What a pass writes. Gradients are never requantized.
DataType outputTypeOf(const Workload& workload, Pass pass);

// Whether the cost model includes a change to channels-last and back. It does for nchw, when
// lowered or quantized.
bool changesLayout(const Workload& workload);

} // namespace rafter
