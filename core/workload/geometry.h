#pragma once

#include "core/workload/workload.h"

// Sizes that follow from a valid workload's shape.
namespace rafter {

struct GemmView {
    std::int64_t batch = 1;
    std::int64_t m = 0;
    std::int64_t n = 0;
    std::int64_t k = 0;

    double flops() const {
        return 2.0 * static_cast<double>(batch) * static_cast<double>(m) * static_cast<double>(n) *
               static_cast<double>(k);
    }
    bool operator==(const GemmView&) const = default;
};

// The GEMM sizes of a product's forward pass, or of a cast, whose n is 0. A convolution gives its
// implicit GEMM: m includes the images, and batch is the number of groups.
GemmView gemmView(const Workload& workload);

// The view of one pass, again as [m,k]·[n,k]ᵀ: dgrad is dY·W and wgrad is dYᵀ·X.
GemmView passView(const GemmView& forward, Pass pass);

// The passes that a workload runs, in order: training is inference, dgrad and wgrad.
std::vector<Pass> passesOf(const Workload& workload);

// The rows of each group of a GEMM. They sum to m; some may be zero. A random split follows `seed`.
std::vector<std::int64_t> groupRows(const Workload& workload);
std::int64_t groupsWithRows(const Workload& workload);

std::int64_t outputExtent(const ConvAxis& axis, bool transposed);
std::int64_t inputElements(const ConvShape& conv);
std::int64_t outputElements(const ConvShape& conv);
std::int64_t weightElements(const ConvShape& conv);
std::int64_t kernelTaps(const ConvShape& conv);

// The input elements that at least one tap reads. A stride above the kernel skips some.
std::int64_t touchedInputElements(const ConvShape& conv);

// The condition that keeps a convolution from running as a GEMM, or nothing if it is eligible.
std::optional<std::string> whyNotLowerable(const ConvShape& conv);

std::int64_t elementCount(const ObserverSpec& observer);
std::int64_t channelCount(const ObserverSpec& observer); // 1 unless per-channel

} // namespace rafter
