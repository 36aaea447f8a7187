#include "core/io/read/tensor/npy.h"

#include "core/quant/buffers.h"

#include <algorithm>
#include <array>
#include <bit>

namespace rafter {
namespace {

static_assert(std::endian::native == std::endian::little);

// Walks an array in C order, and gives each element's index in the file.
class ElementCursor {
public:
    explicit ElementCursor(const NpyArray& array) {
        std::int64_t stride = 1;
        for (const std::int64_t extent :
             array.fortranOrder ? array.shape : std::vector{array.elements()}) {
            m_axes.insert(m_axes.begin(), {extent, stride});
            stride *= extent;
        }
    }

    std::int64_t next() {
        const std::int64_t current = m_index;
        for (Axis& axis : m_axes) {
            m_index += axis.stride;
            if (++axis.position < axis.extent)
                break;
            m_index -= axis.extent * axis.stride;
            axis.position = 0;
        }
        return current;
    }

private:
    struct Axis {
        std::int64_t extent;
        std::int64_t stride;
        std::int64_t position = 0;
    };

    std::vector<Axis> m_axes; // the last first
    std::int64_t m_index = 0;
};

template <int itemBytes>
void gatherItems(const NpyArray& array, ElementCursor& cursor, std::int64_t count, char* items) {
    for (std::int64_t index = 0; index < count; ++index, items += itemBytes) {
        std::copy_n(array.data.data() + cursor.next() * itemBytes, itemBytes, items);
        if (array.bigEndian)
            std::reverse(items, items + itemBytes);
    }
}

} // namespace

std::span<const std::byte> elementsAs(const NpyArray& array, DataType type,
                                      std::vector<std::byte>& storage) {
    if (array.type == type && !array.bigEndian && !array.fortranOrder)
        return std::as_bytes(std::span(array.data));

    constexpr std::int64_t chunkLength = 2048;
    const auto gather = array.type == DataType::Fp16   ? gatherItems<2>
                        : array.type == DataType::Fp32 ? gatherItems<4>
                                                       : gatherItems<8>;
    const std::int64_t count = array.elements();
    storage.resize(rowBytes(type, count));
    ElementCursor cursor(array);
    std::array<char, 8 * chunkLength> items{};
    std::array<float, chunkLength> buffer{};
    for (std::int64_t done = 0; done < count; done += chunkLength) {
        const auto values = std::span(buffer).first(std::min(chunkLength, count - done));
        gather(array, cursor, std::ssize(values), items.data());
        decodeValues(array.type, items.data(), values);
        encodeValues(type, values, storage.data() + rowBytes(type, done));
    }
    return storage;
}

} // namespace rafter
