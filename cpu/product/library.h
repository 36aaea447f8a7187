#pragma once

#include "core/workload/geometry.h"

#include <cstddef>
#include <memory>
#include <span>

// What Rafter needs of oneDNN, alike for versions 2 and 3.
namespace rafter::cpu::library {

std::string version();

// The precisions that the processor has natively and the library uses.
std::vector<Precision> precisions();

// int8 means unsigned on the left, with a zero point, and signed on the right.
struct Types {
    DataType operands = DataType::Fp32;
    DataType output = DataType::Fp32;
    std::int32_t leftZeroPoint = 0;
};

enum class LeftScales { None, Tensor, Row };

// What the kernel does to each sum before storing it:
// relu(sum · left scale · channel scale + bias) / outputScale + outputZeroPoint
struct Chain {
    LeftScales leftScales = LeftScales::None; // given with each call
    std::vector<float> channelScales;
    std::vector<float> bias;
    bool relu = false;
    float outputScale = 1;
    std::int32_t outputZeroPoint = 0;
};

struct Request {
    Types types;
    Chain chain;
    bool allowReference = false; // the plain loops that oneDNN keeps for when it has no kernel
};

struct Call {
    const std::byte* left = nullptr;
    const std::byte* right = nullptr;
    std::byte* output = nullptr;
    const float* leftScales = nullptr;
    std::byte* workspace = nullptr;
};

// The bytes of what a Call points to.
struct Sizes {
    std::int64_t left = 0;
    std::int64_t right = 0;
    std::int64_t output = 0;
    std::int64_t leftScales = 0;
    std::int64_t workspace = 0;
};

class Kernel {
public:
    virtual ~Kernel() = default;

    virtual std::string name() const = 0;
    virtual Sizes sizes() const = 0;
    virtual void run(const Call& call) = 0;

    // Weights, and a convolution's weight gradient, are stored as the kernel likes them. These
    // convert from and to the shapes of core/worker/operands.h.

    virtual std::vector<std::byte> pack(const std::byte* weights) const = 0;
    virtual std::vector<std::byte> unpack(const std::byte* packed) const = 0;
};

// The ways in which the library can run one product, its own choice first. Empty if it has none.
using Candidates = std::vector<std::shared_ptr<Kernel>>;

// [batch, m, k] by packed weights [batch, n, k]. For wgrad, [batch, k, m] by [batch, k, n] as is.
Candidates matmuls(const GemmView& view, Pass pass, const Request& request);

// The same product as a 1×1 convolution over m positions, which keeps its weights packed. The plain
// GEMM packs them anew in every call, which takes most of the time of a product with few rows.
Candidates matmulsByConvolution(const GemmView& view, const Request& request);

// Activations and their gradients are stored in `layout`, whatever conv.layout says.
Candidates convolutions(const ConvShape& conv, Pass pass, Layout layout, const Request& request);

// Times each candidate briefly, on buffers of its own, and returns the fastest.
std::shared_ptr<Kernel> fastestOf(const Candidates& candidates);

// From `left` [items, rows, columns] to `output` [items, columns, rows]. May be null.
std::shared_ptr<Kernel> makeTranspose(DataType type, std::int64_t items, std::int64_t rows,
                                      std::int64_t columns);

} // namespace rafter::cpu::library
