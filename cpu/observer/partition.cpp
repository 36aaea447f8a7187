#include "cpu/observer/partition.h"

namespace rafter::cpu {
namespace {

constexpr std::int64_t leastShareBytes = 64 << 10; // less takes longer to hand out than to read
constexpr std::int64_t leastSliceBytes = 16 << 10; // of a row, for the prefetcher to follow
constexpr std::int64_t leastRunBytes = 1024;
constexpr std::int64_t widestVectorLanes = 32;

} // namespace

Partition::Partition(const ChannelLayout& layout, int elementBytes, int threads)
    : m_layout(layout), m_shares(static_cast<int>(std::clamp<std::int64_t>(
                            layout.elements() * elementBytes / leastShareBytes, 1, threads))) {
    const std::int64_t rowLength = layout.rowLength();
    m_splitsChannels = m_shares > 1 && layout.channels >= 16 * m_shares &&
                       rowLength * elementBytes >= leastSliceBytes * m_shares;
    // Finishing a run costs about as much as finishing a column, so take whichever are fewer.
    if (layout.inner * elementBytes < leastRunBytes && layout.outer >= layout.inner) {
        // Narrow rows are laid side by side, to a whole number of vectors where that fits a tile.
        const std::int64_t fitting = std::max<std::int64_t>(tileColumns / rowLength, 1);
        m_period = rowLength *
                   (fitting < widestVectorLanes ? fitting : fitting - fitting % widestVectorLanes);
    }
}

IndexRange Partition::channelsOf(int share) const {
    return m_splitsChannels ? evenShare(m_layout.channels, share, m_shares)
                            : IndexRange{0, m_layout.channels};
}

} // namespace rafter::cpu
