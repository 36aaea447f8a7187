#pragma once

#include "core/workload/data_type.h"

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace rafter {

// An array of floats in NumPy's .npy format, versions 1 to 3. It refers to the file's contents.
struct NpyArray {
    std::vector<std::int64_t> shape; // a scalar has the shape {1}
    DataType type = DataType::Fp32;  // fp16, fp32 or fp64
    bool bigEndian = false;
    bool fortranOrder = false;
    std::string_view data;
    std::size_t trailingBytes = 0; // after the array: NumPy can append several to one file

    std::int64_t elements() const { return std::ssize(data) / (bitsOf(type) / 8); }
};

// Throws InputError, which begins with `name`, unless the contents hold a whole array of floats.
NpyArray parseNpy(std::string_view contents, std::string_view name);

// The elements as little-endian `type`, in C order. This refers to the file's own memory if no
// conversion is needed, and otherwise to `storage`.
std::span<const std::byte> elementsAs(const NpyArray& array, DataType type,
                                      std::vector<std::byte>& storage);

} // namespace rafter
