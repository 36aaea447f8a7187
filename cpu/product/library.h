#pragma once

#include "core/workload/geometry.h"

#include <cstddef>
#include <memory>
#include <span>

// What Rafter needs of oneDNN, alike for versions 2 and 3.
namespace rafter::library {

std::string version();

// Those that the processor has natively and the library uses.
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

class Kernel {
public:
    virtual ~Kernel() = default;

    virtual std::string name() const = 0;
    virtual std::int64_t workspaceBytes() const = 0;
    virtual void run(const Call& call) = 0;

    // Weights, and a convolution's weight gradient, are stored as the kernel likes them. These
    // convert from and to the shapes of core/worker/operands.h.
    virtual std::int64_t packedBytes() const = 0;
    virtual std::vector<std::byte> pack(const std::byte* weights) const = 0;
    virtual std::vector<std::byte> unpack(const std::byte* packed) const = 0;
};

// Which ways to run a matrix product are timed, to keep the fastest.
enum class Search { None, Matmuls, MatmulsAndConvolution };

// These return null if the library has no such kernel.

// [batch, m, k] by packed weights [batch, n, k]. For wgrad, [batch, k, m] by [batch, k, n] as is.
std::shared_ptr<Kernel> makeMatmul(const GemmView& view, Pass pass, const Request& request,
                                   Search search = Search::None);

// Activations and their gradients are stored in `layout`, whatever conv.layout says.
std::shared_ptr<Kernel> makeConvolution(const ConvShape& conv, Pass pass, Layout layout,
                                        const Request& request);

// From `left` [items, rows, columns] to `output` [items, columns, rows].
std::shared_ptr<Kernel> makeTranspose(DataType type, std::int64_t items, std::int64_t rows,
                                      std::int64_t columns);

} // namespace rafter::library
