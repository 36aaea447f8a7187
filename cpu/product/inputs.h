#pragma once

#include "cpu/cast/quantizer.h"
#include "cpu/product/product.h"

namespace rafter::cpu {

// In the shape that operands.h gives it.
struct HostOperand {
    std::vector<std::byte> data;
    DataType type = DataType::Fp32;
    std::vector<float> scales;  // for int8 data: one, or one for each row
    std::int32_t zeroPoint = 0; // no recipe has one, but PyTorch's reference cases do

    Values elements(const MatrixShape& shape) const; // less the zero point, without the scales
    Values values(const MatrixShape& shape) const;
};

struct ProductInputs {
    HostOperand left;
    HostOperand right;
    std::vector<float> bias;
    float outputScale = 1;
    std::int32_t outputZeroPoint = 0;
};

// Without VNNI, oneDNN adds pairs of u8·s8 products in 16 bits, which full-range codes overflow.
// Right operands therefore keep to ±64. The time is the same.
constexpr float rightHeadroom = 2;

HostOperand seededOperand(const Product& product, Side side);
ProductInputs seededInputs(const Product& product);

// How one of the activations of a quantized product is cast.
Cast castOf(const Product& product, Side side, const HostOperand& operand);

// [items, rows, columns] as [items, columns, rows].
std::vector<std::byte> transposedEach(const std::vector<std::byte>& data, DataType type,
                                      std::int64_t items, std::int64_t columns);

} // namespace rafter::cpu
