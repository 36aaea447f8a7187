#pragma once

#include "cpu/host/shares.h"
#include "cpu/observer/kernels.h"

#include <algorithm>

namespace rafter::cpu {

// Divides a tensor among threads, and each thread's share into pieces that a kernel takes whole.
// Long runs go to the run kernels. Short ones would spend their time in horizontal reductions, so
// the tensor is then read as a matrix, column by column.
class Partition {
public:
    Partition(const ChannelLayout& layout, int elementBytes, int threads);

    int shares() const { return m_shares; }
    bool usesColumns() const { return m_period > 0; }

    // If true, no two shares touch one channel.
    bool splitsChannels() const { return m_splitsChannels; }
    IndexRange channelsOf(int share) const;

    // Without usesColumns(): visit(offset, runLength, runCount, firstChannel).
    template <typename Visit>
    void forEachRuns(int share, const Visit& visit) const {
        if (!m_splitsChannels)
            return visitRuns(evenShare(m_layout.elements(), share, m_shares, 64), visit);
        const IndexRange channels = channelsOf(share);
        for (std::int64_t row = 0; row < m_layout.outer; ++row)
            visit(row * m_layout.rowLength() + channels.begin * m_layout.inner, m_layout.inner,
                  channels.size(), channels.begin);
    }

    // With usesColumns(): visit(offset, tile).
    template <typename Visit>
    void forEachTile(int share, const Visit& visit) const {
        const std::int64_t wholeRows = m_layout.elements() / m_period;
        const IndexRange rows =
            m_splitsChannels ? IndexRange{0, wholeRows} : evenShare(wholeRows, share, m_shares);
        const IndexRange channels = channelsOf(share);
        const IndexRange columns = m_splitsChannels ? IndexRange{channels.begin * m_layout.inner,
                                                                 channels.end * m_layout.inner}
                                                    : IndexRange{0, m_period};
        visitTiles(rows, columns, visit);
        if (share == m_shares - 1)
            visitTiles({wholeRows, wholeRows + 1}, {0, m_layout.elements() % m_period}, visit);
    }

private:
    template <typename Visit>
    void visitRuns(IndexRange elements, const Visit& visit) const {
        const std::int64_t inner = m_layout.inner;
        while (elements.size() > 0) {
            const std::int64_t channel = m_layout.channelOf(elements.begin);
            const std::int64_t length = std::min(inner - elements.begin % inner, elements.size());
            const std::int64_t runs =
                length < inner ? 1 : std::min(m_layout.channels - channel, elements.size() / inner);
            visit(elements.begin, length, runs, channel);
            elements.begin += length * runs;
        }
    }

    template <typename Visit>
    void visitTiles(IndexRange rows, IndexRange columns, const Visit& visit) const {
        // A band of rows is finished before the next, while its pages are still in the TLB.
        constexpr std::int64_t bandRows = 512;
        for (std::int64_t row = rows.begin; row < rows.end; row += bandRows) {
            for (std::int64_t column = columns.begin; column < columns.end; column += tileColumns)
                visit(row * m_period + column, Tile{std::min(bandRows, rows.end - row), m_period,
                                                    std::min(tileColumns, columns.end - column)});
        }
    }

    ChannelLayout m_layout;
    int m_shares = 1;
    bool m_splitsChannels = false;
    std::int64_t m_period = 0; // the matrix's width: one or several rows of the tensor
};

} // namespace rafter::cpu
