#include "core/worker/memory_budget.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/worker/cgroup.h"
#include "core/worker/operands.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr double usableFraction = 0.9; // the rest is for the libraries and the system

double matrixBytes(const MatrixShape& shape, DataType type) {
    return static_cast<double>(shape.rows) * static_cast<double>(shape.columns) * bitsOf(type) / 8;
}

} // namespace

void requireMemory(double bytes, double freeBytes, std::string_view place) {
    if (bytes > usableFraction * freeBytes) {
        throw Unsupported(
            fmt::format("too large: it needs {}, and {} can be used in {}", formatBytes(bytes),
                        formatBytes(std::max(0.0, usableFraction * freeBytes)), place));
    }
}

double freeHostBytes() {
    constexpr double kibibyte = 1024;
    const double installed =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    double bytes =
        kibibyte * numberAfter("/proc/meminfo", "MemAvailable:").value_or(installed / kibibyte);
    bytes = std::min(bytes, cgroupFreeBytes().value_or(bytes));
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const double mapped = kibibyte * numberAfter("/proc/self/status", "VmSize:").value_or(0);
        bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - mapped);
    }
    return std::max(bytes, 0.0);
}

double leastCaseBytes(const Workload& workload) {

    if (workload.op() == Operation::Observer)
        return matrixBytes({1, elementCount(workload.observer())}, workload.observer().type);

    const DataType element = activationFormat(workload).element;
    const DataType in =
        workload.quantize == QuantizeMode::None ? element : workload.in.value_or(element);
    if (workload.op() == Operation::Quantize) {
        const MatrixShape shape = operandShape(workload, Pass::Inference, Side::Left);
        return matrixBytes(shape, in) + matrixBytes(shape, element);
    }
    double bytes = 0;
    for (const Pass pass : passesOf(workload)) {
        bytes +=
            matrixBytes(operandShape(workload, pass, Side::Left), in) +
            matrixBytes(operandShape(workload, pass, Side::Right),
                        workload.recipe->weight.element) +
            matrixBytes(operandShape(workload, pass, Side::Output), workload.out.value_or(element));
    }
    return bytes;
}

Rotation planRotation(CacheMode mode, double setBytes, double cacheBytes, double freeBytes,
                      int maxSets, std::string_view place) {
    requireMemory(setBytes, freeBytes, place);
    Rotation rotation;
    // A set this large pushes its own beginning out of the cache.
    if (mode == CacheMode::Warm || setBytes <= 0 || setBytes >= 8 * cacheBytes)
        return rotation;

    const double wanted = 1 + std::ceil(2 * cacheBytes / setBytes);
    const double affordable = std::floor(usableFraction * freeBytes / setBytes);
    rotation.sets = static_cast<int>(std::min({wanted, affordable, static_cast<double>(maxSets)}));
    if (rotation.sets * setBytes < 2 * cacheBytes) {
        rotation.warnings.push_back(fmt::format(
            "The cache was not fully cold: {} of buffers were rotated through {} of cache.",
            formatBytes(rotation.sets * setBytes), formatBytes(cacheBytes)));
    }
    return rotation;
}

} // namespace rafter
