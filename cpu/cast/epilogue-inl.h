// Scales, bias, ReLU and a cast, after a product.
#if defined(RAFTER_CPU_EPILOGUE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RAFTER_CPU_EPILOGUE_INL_H
#undef RAFTER_CPU_EPILOGUE_INL_H
#else
#define RAFTER_CPU_EPILOGUE_INL_H
#endif

#include "cpu/cast/kernels.h"
#include "cpu/cast/stretch-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::simd::HWY_NAMESPACE {

// `count` must be a whole number of vectors.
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

} // namespace rafter::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
