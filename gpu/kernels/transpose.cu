#include "gpu/kernels/transpose.h"

#include "gpu/kernels/launch.h"

namespace rafter::gpu {
namespace {

constexpr int transposeEdge = 64;
constexpr int transposeThreads = 256;
constexpr int linesAtOnce = transposeThreads / transposeEdge;

template <typename Element>
__global__ void __launch_bounds__(transposeThreads)
    transposeKernel(TransposeJob job, unsigned tilesDown, unsigned tilesAcross) {
    // An odd number of 32-bit words a line spreads a column over the banks.
    __shared__ Element
        tile[transposeEdge][transposeEdge + (sizeof(Element) < 4 ? 4 / sizeof(Element) : 1)];
    const std::int64_t image = blockIdx.x / tilesAcross / tilesDown;
    const std::int64_t firstRow =
        std::int64_t{blockIdx.x / tilesAcross % tilesDown} * transposeEdge;
    const std::int64_t firstColumn = std::int64_t{blockIdx.x % tilesAcross} * transposeEdge;
    const int along = threadIdx.x % transposeEdge;
    const int firstLine = threadIdx.x / transposeEdge;

    const auto* source = static_cast<const Element*>(job.source);
#pragma unroll
    for (int step = 0; step < transposeEdge; step += linesAtOnce) {
        const std::int64_t row = firstRow + firstLine + step;
        const bool inside = row < job.rows && firstColumn + along < job.columns;
        tile[firstLine + step][along] =
            inside ? source[(image * job.rows + row) * job.sourceStride + firstColumn + along] : 0;
    }
    __syncthreads();
    auto* target = static_cast<Element*>(job.target);
#pragma unroll
    for (int step = 0; step < transposeEdge; step += linesAtOnce) {
        const std::int64_t column = firstColumn + firstLine + step;
        if (column < job.columns && firstRow + along < job.rows)
            target[(image * job.columns + column) * job.rows + firstRow + along] =
                tile[along][firstLine + step];
    }
}

} // namespace

void launchTranspose(const Queue& queue, const TransposeJob& job) {
    const auto tilesDown = static_cast<unsigned>(ceilDiv(job.rows, transposeEdge));
    const auto tilesAcross = static_cast<unsigned>(ceilDiv(job.columns, transposeEdge));
    auto* kernel = job.elementBytes == 1   ? transposeKernel<std::uint8_t>
                   : job.elementBytes == 2 ? transposeKernel<std::uint16_t>
                   : job.elementBytes == 4 ? transposeKernel<std::uint32_t>
                                           : transposeKernel<std::uint64_t>;
    launch(kernel, job.images * tilesDown * tilesAcross, transposeThreads, queue, job, tilesDown,
           tilesAcross);
}

} // namespace rafter::gpu
