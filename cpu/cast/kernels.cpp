#include "cpu/cast/kernels.h"

#include "core/base/text.h"
#include "core/quant/buffers.h"
#include "core/quant/scales.h"
#include "cpu/host/simd_targets.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cast/kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/cast/codec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rafter::simd::HWY_NAMESPACE {

// The values that loops take at a time: whole cache lines of any input.
constexpr std::int64_t stretch = 32;
constexpr std::int64_t prefetchBytes = 2048;

constexpr std::int64_t bytesOf(DataType wide) {
    return wide == DataType::Bf16 || wide == DataType::Fp16 ? 2 : 4;
}

HWY_INLINE void prefetchAhead(DataType type, const std::byte* data, std::int64_t index) {
    for (std::int64_t line = 0; line < stretch * bytesOf(type); line += 64)
        __builtin_prefetch(data + index * bytesOf(type) + line + prefetchBytes);
}

// The end of a run, padded with zeros to a whole stretch.
struct Tail {
    Tail(DataType type, const std::byte* data, std::int64_t first, std::int64_t end) {
        std::copy_n(data + first * bytesOf(type), (end - first) * bytesOf(type), values.data());
    }

    alignas(float) std::array<std::byte, 4 * stretch> values{};
    std::array<std::byte, stretch> codes{};
};

template <DataType In>
float largestOf(const std::byte* data, std::int64_t count) {
    Ints amax = ints(0);
    std::int64_t first = 0;
    for (; first + stretch <= count; first += stretch) {
        prefetchAhead(In, data, first);
        HWY_UNROLL(4)
        for (std::int64_t lane = 0; lane < stretch; lane += lanes)
            amax = raised(amax, loadAs(In, data, first + lane));
    }
    if (first == count)
        return largestLane(amax);
    const Tail tail(In, data, first, count);
    return std::max(largestLane(amax), largestOf<In>(tail.values.data(), stretch));
}

float largestMagnitude(const Run& run) {
    if (run.type == DataType::Fp32)
        return largestOf<DataType::Fp32>(run.data, run.count);
    return run.type == DataType::Bf16 ? largestOf<DataType::Bf16>(run.data, run.count)
                                      : largestOf<DataType::Fp16>(run.data, run.count);
}

template <DataType In, DataType Element>
float divideRun(const std::byte* data, std::int64_t count, float scale, std::uint32_t flip,
                std::byte* codes, const std::byte* next) {
    Ints amax = ints(0);
    std::int64_t first = 0;
    for (; first + stretch <= count; first += stretch) {
        prefetchAhead(In, next ? next : data, first);
        HWY_UNROLL(4)
        for (std::int64_t lane = 0; lane < stretch; lane += lanes) {
            const Floats scaled = hn::Div(loadAs(In, data, first + lane), floats(scale));
            storeBytes(Element == DataType::Int8
                           ? hn::Xor(encodeUnsignedInt8(scaled, -127), ints(flip))
                           : encodeAs(Element, scaled),
                       codes + first + lane);
            if (next)
                amax = raised(amax, loadAs(In, next, first + lane));
        }
    }
    const float largest = largestLane(amax);
    if (first == count)
        return largest;
    Tail tail(In, data, first, count);
    divideRun<In, Element>(tail.values.data(), stretch, scale, flip, tail.codes.data(), nullptr);
    std::copy_n(tail.codes.data(), count - first, codes + first);
    return next ? std::max(largest, largestOf<In>(next + first * bytesOf(In), count - first)) : 0;
}

template <DataType In>
float divideFrom(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    const auto kernel = codes.element == DataType::Int8 ? divideRun<In, DataType::Int8>
                                                        : divideRun<In, DataType::E4m3>;
    return kernel(run.data, run.count, scale, codes.unsignedCodes ? 0 : 0x80, codes.data, next);
}

float encodeDivided(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    if (run.type == DataType::Fp32)
        return divideFrom<DataType::Fp32>(run, scale, codes, next);
    return run.type == DataType::Bf16 ? divideFrom<DataType::Bf16>(run, scale, codes, next)
                                      : divideFrom<DataType::Fp16>(run, scale, codes, next);
}

void raiseToMagnitudes(const Run& given, float* amaxes) {
    const Run run = given;
    std::int64_t index = 0;
    for (; index + lanes <= run.count; index += lanes) {
        const Ints amax = asInts(hn::LoadU(FloatTag(), amaxes + index));
        hn::StoreU(asFloats(raised(amax, loadAs(run.type, run.data, index))), FloatTag(),
                   amaxes + index);
    }
    for (; index < run.count; ++index) {
        const auto value = static_cast<float>(decodeElement(run.type, run.data, index));
        if (isFinite(value))
            amaxes[index] = std::max(amaxes[index], std::abs(value));
    }
}

void encodeDividedEach(const Run& given, const float* scales, const Codes& codes) {
    const Run run = given;
    std::byte* out = codes.data;
    const std::uint32_t flip = codes.unsignedCodes ? 0 : 0x80;
    std::int64_t index = 0;
    for (; index + lanes <= run.count; index += lanes) {
        const Floats scaled =
            hn::Div(loadAs(run.type, run.data, index), hn::LoadU(FloatTag(), scales + index));
        storeBytes(hn::Xor(encodeUnsignedInt8(scaled, -127), ints(flip)), out + index);
    }
    for (; index < run.count; ++index) {
        const auto value = static_cast<float>(decodeElement(run.type, run.data, index));
        out[index] = static_cast<std::byte>(encodeScaled(DataType::Int8, value / scales[index]) ^
                                            0x80 ^ flip);
    }
}

HWY_INLINE void packNibbles(const std::byte* codes, std::int64_t count, std::byte* packed) {
    for (std::int64_t first = 0; first < count; first += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, codes + first, 8);
        word = (word | word >> 4) & 0x00ff00ff00ff00ff;
        word = (word | word >> 8) & 0x0000ffff0000ffff;
        word |= word >> 16;
        std::memcpy(packed + first / 2, &word, 4);
    }
}

// A block's scale is a long chain of dependent steps, so a batch of them is worked out together.
template <DataType Element, std::int64_t Size>
void encodeWholeBlocks(const Run run, float tensorScale, std::byte* codes, std::byte* scaleCodes,
                       std::int64_t firstBlock) {
    constexpr std::int64_t batch = 16;
    std::array<float, batch> multipliers{};
    std::array<std::byte, batch * Size> nibbles{};
    for (std::int64_t first = 0; first < run.count; first += batch * Size) {
        const std::int64_t count = std::min(batch * Size, run.count - first);
        for (std::int64_t block = 0; block < count / Size; ++block) {
            prefetchAhead(run.type, run.data, first + block * Size);
            Ints amax = ints(0);
            HWY_UNROLL(4)
            for (std::int64_t lane = 0; lane < Size; lane += lanes)
                amax = raised(amax, loadAs(run.type, run.data, first + block * Size + lane));
            multipliers[block] = largestLane(amax);
        }
        for (std::int64_t block = 0; block < count / Size; ++block) {
            const float amax = multipliers[block];
            const std::uint8_t code =
                Size == 32 ? mxScaleCode(amax, Element) : nvfp4ScaleCode(amax, tensorScale);
            multipliers[block] =
                Size == 32 ? mxMultiplier(code) : nvfp4Multiplier(code, tensorScale);
            scaleCodes[tiledScaleOffset(0, firstBlock + first / Size + block, 0)] = std::byte{code};
        }
        std::byte* out = Element == DataType::E2m1 ? nibbles.data() : codes + first;
        for (std::int64_t index = 0; index < count; index += lanes) {
            const Floats values = loadAs(run.type, run.data, first + index);
            storeBytes(encodeAs(Element, hn::Mul(values, floats(multipliers[index / Size]))),
                       out + index);
        }
        if (Element == DataType::E2m1)
            packNibbles(nibbles.data(), count, codes + first / 2);
    }
}

void encodeBlocks(const Run& run, float tensorScale, const Codes& codes, std::byte* scaleCodes) {
    auto kernel = codes.element == DataType::E4m3 ? encodeWholeBlocks<DataType::E4m3, 32>
                                                  : encodeWholeBlocks<DataType::E2m1, 32>;
    if (tensorScale > 0)
        kernel = encodeWholeBlocks<DataType::E2m1, 16>;
    const std::int64_t size = tensorScale > 0 ? 16 : 32;
    const std::int64_t whole = run.count / size * size;
    kernel({run.data, run.type, whole}, tensorScale, codes.data, scaleCodes, 0);
    if (whole == run.count)
        return;
    Tail tail(run.type, run.data, whole, run.count);
    kernel({tail.values.data(), run.type, size}, tensorScale, tail.codes.data(), scaleCodes,
           whole / size);
    std::copy_n(tail.codes.data(), rowBytes(codes.element, run.count - whole),
                codes.data + rowBytes(codes.element, whole));
}

// Of a whole number of vectors.
void finishRow(const Epilogue& given, float scale, float offset, const std::byte* from,
               std::byte* to, std::int64_t count) {
    const Epilogue step = given; // a copy, which the stores cannot alias
    const float* columnScales = step.columnScales.shared ? nullptr : step.columnScales.values;
    const Floats outputFactor = floats(1 / step.outputScale);
    for (std::int64_t index = 0; index < count; index += lanes) {
        Floats values = hn::MulAdd(loadAs(step.from, from, index), floats(scale), floats(offset));
        if (columnScales)
            values = hn::Mul(values, hn::LoadU(FloatTag(), columnScales + index));
        if (step.bias)
            values = hn::Add(values, hn::LoadU(FloatTag(), step.bias + index));
        if (step.relu)
            values = hn::IfThenZeroElse(hn::Lt(values, floats(0)), values);
        storeAs(step.to, hn::MulAdd(values, outputFactor, floats(step.outputZeroPoint)), to, index);
    }
}

void applyEpilogue(const Epilogue& epilogue, const std::byte* from, std::byte* to,
                   std::int64_t rows, std::int64_t columns) {
    const std::int64_t fromBytes = bytesOf(epilogue.from);
    const std::int64_t toBytes = bitsOf(epilogue.to) / 8;
    const std::int64_t whole = columns / lanes * lanes;
    const std::int64_t rest = columns - whole;

    // The last columns go through padded copies.
    Epilogue tail = epilogue;
    std::array<std::array<float, lanes>, 4> padded{};
    auto& [tailScales, tailBias, tailFrom, tailTo] = padded;
    const auto pad = [&](const float* values, std::array<float, lanes>& copy) {
        std::copy_n(values + whole, rest, copy.data());
        return copy.data();
    };
    if (epilogue.columnScales.values && !epilogue.columnScales.shared)
        tail.columnScales.values = pad(epilogue.columnScales.values, tailScales);
    if (epilogue.bias)
        tail.bias = pad(epilogue.bias, tailBias);

    for (std::int64_t row = 0; row < rows; ++row) {
        float scale = epilogue.columnScales.shared ? *epilogue.columnScales.values : 1;
        if (epilogue.rowScales.values)
            scale *= epilogue.rowScales.values[epilogue.rowScales.shared ? 0 : row];
        const float offset = epilogue.rowBias ? epilogue.rowBias[row] : 0;
        const std::int64_t first = row * columns;
        finishRow(epilogue, scale, offset, from + first * fromBytes, to + first * toBytes, whole);
        if (rest == 0)
            continue;
        std::memcpy(tailFrom.data(), from + (first + whole) * fromBytes, rest * fromBytes);
        finishRow(tail, scale, offset, reinterpret_cast<const std::byte*>(tailFrom.data()),
                  reinterpret_cast<std::byte*>(tailTo.data()), lanes);
        std::memcpy(to + (first + whole) * toBytes, tailTo.data(), rest * toBytes);
    }
}

std::int64_t target() {
    return HWY_TARGET;
}

} // namespace rafter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rafter::simd {

HWY_EXPORT(target);
HWY_EXPORT(largestMagnitude);
HWY_EXPORT(raiseToMagnitudes);
HWY_EXPORT(encodeDivided);
HWY_EXPORT(encodeDividedEach);
HWY_EXPORT(encodeBlocks);
HWY_EXPORT(applyEpilogue);

std::string kernelName() {
    return "highway:" + lowerCase(hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()));
}

std::string libraryVersion() {
    return joinText(
        {std::to_string(HWY_MAJOR), std::to_string(HWY_MINOR), std::to_string(HWY_PATCH)}, ".");
}

float largestMagnitude(const Run& run) {
    return HWY_DYNAMIC_DISPATCH(largestMagnitude)(run);
}

void raiseToMagnitudes(const Run& run, float* amaxes) {
    HWY_DYNAMIC_DISPATCH(raiseToMagnitudes)(run, amaxes);
}

float encodeDivided(const Run& run, float scale, const Codes& codes, const std::byte* next) {
    return HWY_DYNAMIC_DISPATCH(encodeDivided)(run, scale, codes, next);
}

void encodeDividedEach(const Run& run, const float* scales, const Codes& codes) {
    HWY_DYNAMIC_DISPATCH(encodeDividedEach)(run, scales, codes);
}

void encodeBlocks(const Run& run, float tensorScale, const Codes& codes, std::byte* scaleCodes) {
    HWY_DYNAMIC_DISPATCH(encodeBlocks)(run, tensorScale, codes, scaleCodes);
}

void applyEpilogue(const Epilogue& epilogue, const std::byte* from, std::byte* to,
                   std::int64_t rows, std::int64_t columns) {
    HWY_DYNAMIC_DISPATCH(applyEpilogue)(epilogue, from, to, rows, columns);
}

} // namespace rafter::simd
#endif
