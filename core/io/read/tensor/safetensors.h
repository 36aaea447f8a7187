#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// A checkpoint's weights, read a few rows at a time. Every function here may throw InputError.
namespace rafter {

struct StoredTensor {
    std::string name;
    std::string type; // "BF16", "F16", "F32", "F8_E4M3", "I32"…
    std::vector<std::int64_t> shape;
    std::filesystem::path file;
    std::int64_t offsetBytes = 0; // from the start of the file

    std::int64_t columns() const; // the last extent
    std::int64_t rows() const;    // the product of the others
    // F64, F32, F16 or BF16. Any other type was quantized already, and cannot be read.
    bool isUnquantized() const;
};

// The tensors of every .safetensors file in the folder, from the headers alone. Empty if none.
std::vector<StoredTensor> listTensors(const std::filesystem::path& folder);

// The tensors whose name ends, after a dot, with one of the patterns, in which * stands for a
// number. They come in the model's order: layers.2 before layers.10.
std::vector<StoredTensor> findTensors(const std::vector<StoredTensor>& tensors,
                                      const std::vector<std::string>& patterns);

// Row-major, converted to float.
std::vector<float> readTensorRows(const StoredTensor& tensor, std::int64_t firstRow,
                                  std::int64_t rowCount);

// A whole file in memory. Each of its unquantized tensors is known to lie within `bytes`.
struct SafetensorsFile {
    std::string bytes;
    std::map<std::string, StoredTensor> tensors; // by name
    std::map<std::string, std::string> metadata;

    std::vector<float> valuesOf(const StoredTensor& unquantized) const;
};
SafetensorsFile parseSafetensors(std::string bytes, const std::string& sourceName);

} // namespace rafter
