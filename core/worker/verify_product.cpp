#include "core/quant/buffers.h"
#include "core/quant/casts.h"
#include "core/quant/seeded_data.h"
#include "core/worker/reference_sum.h"
#include "core/worker/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr std::uint64_t placeStream = 100;
constexpr std::int64_t termBudget = 1 << 18;

struct Place {
    std::int64_t row = 0;
    std::int64_t column = 0;
};

// The first output row of each group of a GEMM, where a wrong offset would show first.
std::vector<std::int64_t> groupStarts(const Workload& workload, Pass pass) {
    if (workload.op() != Operation::Gemm)
        return {0};
    std::vector<std::int64_t> starts;
    std::int64_t row = 0;
    for (const std::int64_t rows : groupRows(workload)) {
        if (rows > 0 || pass == Pass::Wgrad)
            starts.push_back(row);
        row += pass == Pass::Wgrad ? workload.gemm().n : rows;
    }
    return starts;
}

std::vector<Place> placesToCheck(const Workload& workload, Pass pass) {
    const MatrixShape shape = operandShape(workload, pass, Side::Output);
    const std::int64_t samples =
        std::clamp<std::int64_t>(termBudget / passView(gemmView(workload), pass).k, 48, 512);
    std::vector<Place> places;
    if (shape.elements() <= samples) {
        for (std::int64_t index = 0; index < shape.elements(); ++index)
            places.push_back({index / shape.columns, index % shape.columns});
        return places;
    }
    places = {{0, shape.columns - 1}, {shape.rows - 1, 0}};
    for (const std::int64_t start : groupStarts(workload, pass)) {
        places.push_back({start, 0});
        places.push_back({(start == 0 ? shape.rows : start) - 1, shape.columns - 1});
    }
    const SeededData random(Distribution::Uniform, workload.seed, placeStream);
    for (std::int64_t sample = 0; sample < samples; ++sample) {
        const auto index = static_cast<std::int64_t>(random.bitsAt(sample) % shape.elements());
        places.push_back({index / shape.columns, index % shape.columns});
    }
    return places;
}

// The most that rounding to nearest moves a value.
double roundingError(DataType type, double value) {
    const auto halfStep = [&](int mantissaBits, double smallestNormal) {
        return std::ldexp(std::max(std::abs(value), smallestNormal), -mantissaBits - 1);
    };
    switch (type) {
    case DataType::Fp64:
        return halfStep(52, 0x1p-1022);
    case DataType::Fp32:
        return halfStep(23, 0x1p-126);
    case DataType::Bf16:
        return halfStep(7, 0x1p-126);
    case DataType::Fp16:
        return halfStep(10, 0x1p-14);
    case DataType::E4m3:
        return halfStep(3, 0x1p-6);
    case DataType::E5m2:
        return halfStep(2, 0x1p-14);
    case DataType::E2m1:
        return halfStep(1, 1);
    default:
        return 0.5;
    }
}

double saturated(DataType type, double value) {
    if (bitsOf(type) > 8)
        return value;
    const double largest = largestValue(type);
    return std::clamp(value, type == DataType::Int8 ? -128 : -largest, largest);
}

double biasAt(const ProductCheck& check, std::int64_t column) {
    return check.pass == Pass::Inference && !check.bias.empty() ? check.bias[column] : 0;
}

double finished(const Workload& workload, const ProductCheck& check, double sum,
                std::int64_t column) {
    const double biased = sum + biasAt(check, column);
    const bool relu = check.pass == Pass::Inference && workload.activation == Activation::Relu;
    return relu ? std::max(biased, 0.0) : biased;
}

// Partial sums wander to about the root of the squared terms, and a dropped term is 1/√terms of
// that. Errors of rounding grow as √terms; those of truncation, in tensor cores, as the terms do.
double arithmeticError(const ReferenceSum& reference, double bias, const Tolerance& tolerance) {
    const auto terms = static_cast<double>(reference.terms);
    const double size = std::sqrt(reference.sumOfSquares) + std::abs(reference.sum);
    const double additions = tolerance.accumulator * (16 * std::sqrt(terms) + terms / 8);
    return tolerance.term * size + additions * (size + std::abs(bias)) +
           tolerance.intermediate * (std::abs(reference.sum) + std::abs(bias));
}

} // namespace

Tolerance toleranceOf(const Workload& workload) {
    Tolerance tolerance{.accumulator = 0x1p-24, .intermediate = 0x1p-21};
    switch (arithmeticOf(workload)) {
    case Precision::Fp64:
        return {.accumulator = 0x1p-53, .intermediate = 0x1p-50};
    case Precision::Tf32:
        tolerance.term = 0x1p-8;
        break;
    case Precision::Int8:
        // Sums are exact, but a zero point's share may be taken off them in fp32.
        tolerance = {.term = 0x1p-18, .intermediate = tolerance.intermediate};
        break;
    case Precision::Fp8:
    case Precision::Fp4:
        // These tensor cores keep about 14 bits, until a sum is moved to fp32.
        tolerance.term = 0x1p-9;
        if (workload.fastAccumulation)
            tolerance.accumulator = 0x1p-16;
        break;
    default:
        break;
    }
    if (workload.fusion == Fusion::Unfused && !workload.recipe->quantizesActivations())
        tolerance.intermediate += roundingError(workload.out.value(), 1);
    return tolerance;
}

std::optional<std::string> verifyProduct(const Workload& workload, const ProductCheck& check) {
    const Tolerance tolerance = check.tolerance.value_or(toleranceOf(workload));
    const ReferenceProduct product =
        referenceProduct(workload, check.pass, check.left, check.right);
    for (const auto [row, column] : placesToCheck(workload, check.pass)) {
        const ReferenceSum reference = product(row, column);
        const double expected = saturated(
            check.outputType, finished(workload, check, reference.sum, column) / check.outputScale +
                                  check.outputZeroPoint);
        const double slack =
            arithmeticError(reference, biasAt(check, column), tolerance) / check.outputScale;
        const double allowed = slack + roundingError(check.outputType, std::abs(expected) + slack);
        const double found = check.output(row, column);
        if (!(std::abs(found - expected) <= allowed)) {
            return fmt::format("{} output [{}, {}] is {:.7g}; float64 gives {:.7g} ± {:.2g}",
                               check.pass == Pass::Inference ? "the" : nameOf(check.pass), row,
                               column, found, expected, allowed);
        }
    }
    return std::nullopt;
}

float calibrateOutputScale(const Workload& workload, const ProductCheck& check) {
    const ReferenceProduct product =
        referenceProduct(workload, check.pass, check.left, check.right);
    double amax = 0;
    for (const auto [row, column] : placesToCheck(workload, check.pass))
        amax =
            std::max(amax, std::abs(finished(workload, check, product(row, column).sum, column)));
    return amax > 0 ? static_cast<float>(amax / largestValue(check.outputType)) : 1;
}

std::optional<std::string> verifyFinite(const void* data, DataType type, std::int64_t count) {
    if (type == DataType::Int8 || type == DataType::Int32 || bitsOf(type) < 8)
        return std::nullopt;
    std::vector<float> chunk;
    for (std::int64_t first = 0; first < count; first += std::ssize(chunk)) {
        chunk.resize(std::min<std::int64_t>(4096, count - first));
        decodeValues(type, static_cast<const std::byte*>(data) + rowBytes(type, first), chunk);
        const auto bad = std::ranges::find_if(chunk, [](float value) { return !isFinite(value); });
        if (bad != chunk.end()) {
            return fmt::format("output element {} is {}: it overflowed or was never written",
                               first + (bad - chunk.begin()), *bad);
        }
    }
    return std::nullopt;
}

} // namespace rafter
