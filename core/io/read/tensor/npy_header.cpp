#include "core/io/read/tensor/npy.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace rafter {
namespace {

constexpr std::string_view npyMagic = "\x93NUMPY";
constexpr std::size_t mostDimensions = 32;

// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
class HeaderReader {
public:
    explicit HeaderReader(std::string_view text) : m_text(text), m_rest(text) {}

    bool accept(std::string_view token) {
        m_rest = trimmed(m_rest);
        const bool found = m_rest.starts_with(token);
        m_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token) {
        if (!accept(token))
            fail(fmt::format("'{}'", token));
    }

    std::string_view readString() {
        const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
        const std::size_t end = m_rest.find(quote);
        if (quote == '\0' || end == std::string_view::npos)
            fail("a quoted name");
        const std::string_view text = m_rest.substr(0, end);
        m_rest.remove_prefix(end + 1);
        return text;
    }

    bool readBoolean() {
        const bool value = accept("True");
        if (!value && !accept("False"))
            fail("True or False");
        return value;
    }

    std::vector<std::int64_t> readShape() {
        std::vector<std::int64_t> shape;
        expect("(");
        readItems(")", [&] {
            const std::string_view digits =
                m_rest.substr(0, m_rest.find_first_not_of("0123456789"));
            const auto extent = parseInteger(digits);
            if (!extent)
                fail("an extent");
            if (shape.size() == mostDimensions)
                throw InputError(fmt::format("it has more than {} dimensions", mostDimensions));
            shape.push_back(*extent);
            m_rest.remove_prefix(digits.size());
            accept("L"); // as Python 2 wrote long integers
        });
        return shape;
    }

    // Separated by commas, with an optional one after the last.
    template <typename ReadItem>
    void readItems(std::string_view closing, const ReadItem& readItem) {
        while (!accept(closing)) {
            readItem();
            if (!accept(","))
                return expect(closing);
        }
    }

private:
    [[noreturn]] void fail(std::string_view expected) const {
        throw InputError(fmt::format("its header is damaged: expected {} in {}", expected,
                                     elided(trimmed(m_text), 100)));
    }

    std::string_view m_text;
    std::string_view m_rest;
};

void readElementType(HeaderReader& reader, NpyArray& array) {
    if (reader.accept("["))
        throw InputError("it holds records, not floats: save one field by itself");
    const std::string_view descr = reader.readString();
    const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
    if (code != "f2" && code != "f4" && code != "f8") {
        throw InputError(fmt::format("its elements are '{}', not float16, float32 or float64: "
                                     "convert them with astype(numpy.float32)",
                                     elided(descr, 20)));
    }
    array.type = code == "f2" ? DataType::Fp16 : code == "f4" ? DataType::Fp32 : DataType::Fp64;
    array.bigEndian = descr.starts_with('>');
}

NpyArray parseHeader(std::string_view text) {
    NpyArray array;
    std::vector<std::string_view> missing = {"descr", "fortran_order", "shape"};
    HeaderReader reader(text);
    reader.expect("{");
    reader.readItems("}", [&] {
        const std::string_view key = reader.readString();
        reader.expect(":");
        if (std::erase(missing, key) == 0)
            throw InputError(fmt::format("its header has an unexpected '{}'", elided(key, 40)));
        if (key == "descr")
            readElementType(reader, array);
        else if (key == "shape")
            array.shape = reader.readShape();
        else
            array.fortranOrder = reader.readBoolean();
    });
    if (!missing.empty())
        throw InputError(fmt::format("its header lacks '{}'", missing.front()));
    if (array.shape.empty())
        array.shape = {1};
    return array;
}

std::string_view takeHeaderBytes(std::string_view& rest, std::size_t count) {
    if (rest.size() < count)
        throw InputError("it is truncated: it ends inside its header");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
}

std::string_view takeHeader(std::string_view& rest) {
    if (rest.empty())
        throw InputError("it is empty");
    if (rest.starts_with("PK"))
        throw InputError("it is an archive (.npz or .pt): save each tensor with numpy.save");
    if (!npyMagic.starts_with(rest.substr(0, npyMagic.size())))
        throw InputError("it is not a .npy file");
    const int version = static_cast<unsigned char>(takeHeaderBytes(rest, 8)[6]);
    if (version < 1 || version > 3)
        throw InputError(fmt::format("its format version is {}; 1 to 3 are known", version));
    std::size_t length = 0;
    int shift = 0;
    for (const char byte : takeHeaderBytes(rest, version == 1 ? 2 : 4)) {
        length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
        shift += 8;
    }
    return takeHeaderBytes(rest, length);
}

NpyArray parseContents(std::string_view rest) {
    NpyArray array = parseHeader(takeHeader(rest));
    double bytes = bitsOf(array.type) / 8.0;
    for (const std::int64_t extent : array.shape)
        bytes *= static_cast<double>(std::max<std::int64_t>(extent, 1));
    if (bytes > 0x1p53)
        throw InputError("its header is damaged: the shape is larger than any file");
    if (std::ranges::min(array.shape) == 0)
        bytes = 0;
    const auto available = static_cast<double>(rest.size());
    if (bytes > available) {
        throw InputError(fmt::format("it is truncated: shape {} needs {} bytes of data, but only "
                                     "{} follow the header",
                                     fmt::join(array.shape, "x"), formatCount(bytes),
                                     formatCount(available)));
    }
    array.data = rest.substr(0, static_cast<std::size_t>(bytes));
    array.trailingBytes = rest.size() - array.data.size();
    return array;
}

} // namespace

NpyArray parseNpy(std::string_view contents, std::string_view name) {
    try {
        return parseContents(contents);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}.", name, error.what()));
    }
}

} // namespace rafter
