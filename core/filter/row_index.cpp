#include "core/filter/row_index.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/device/bound.h"
#include "core/device/device_identity.h"
#include "core/filter/row_search.h"
#include "core/workload/variant.h"
#include "core/workload/words.h"

#include <map>
#include <unordered_map>

namespace rafter {

std::string facetValueOf(const Row& row, Facet facet) {
    switch (facet) {
    case Facet::Device:
        return row.device ? row.device->id : "";
    case Facet::Recipe:
        return recipeVariantLabel(row.workload);
    case Facet::Provider:
        return row.result && row.workload.provider.empty() ? row.result->provider
                                                           : row.workload.provider;
    case Facet::Layer:
        return labelOf(row.workload);
    case Facet::Run:
        return row.run && row.result ? std::to_string(row.run->id) : "";
    }
    return {};
}

std::string facetText(const Row& row, Facet facet) {
    const std::string value = elided(facetValueOf(row, facet), 60);
    if (facet == Facet::Device)
        return row.device ? shortName(*row.device) : "no known device";
    if (value.empty())
        return row.result ? "unnamed" : "predicted";
    return facet == Facet::Run ? "run " + value : value;
}

std::vector<std::size_t> SiftedRows::rowsAtLeast(Visibility least) const {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < visibility.size(); ++row) {
        if (visibility[row] >= least)
            rows.push_back(row);
    }
    return rows;
}

RowIndex::FacetColumn RowIndex::columnOf(const std::vector<Row>& rows, Facet facet) {
    FacetColumn column;
    std::unordered_map<std::string, std::uint32_t> known;
    std::vector<std::size_t> ranks;
    column.ofRow.reserve(rows.size());
    for (const Row& row : rows) {
        const auto [entry, isNew] = known.try_emplace(facetValueOf(row, facet), known.size());
        if (isNew) {
            column.values.push_back(entry->first);
            ranks.push_back(facet == Facet::Recipe ? variantRank(row.workload) : 0);
        }
        column.ofRow.push_back(entry->second);
    }
    if (facet != Facet::Recipe)
        return column;
    Names sorted = column.values;
    std::ranges::sort(sorted, {}, [&](const std::string& value) {
        return std::pair(ranks[known.at(value)], value);
    });
    for (std::uint32_t& value : column.ofRow)
        value = std::ranges::find(sorted, column.values[value]) - sorted.begin();
    column.values = std::move(sorted);
    return column;
}

void RowIndex::findKinds(const std::vector<Row>& rows) {
    const auto keyOf = [&](std::size_t index) {
        const Row& row = rows[index];
        const bool hasRoof = row.device && row.workload.recipe && row.bestSeconds();
        return std::tuple(valueIndex(Facet::Device, index), valueIndex(Facet::Recipe, index),
                          valueIndex(Facet::Provider, index), valueIndex(Facet::Run, index),
                          row.workload.op(), row.hasRivals, row.measuredSeconds().has_value(),
                          row.isDisturbed(),
                          row.result && row.result->figures.contains(figure::l2Bytes),
                          hasRoof ? computeRoofFor(*row.device, row.workload) : nullptr,
                          row.estimate ? std::optional(row.estimate->basis) : std::nullopt);
    };
    std::map<decltype(keyOf(0)), std::uint32_t> kinds;
    m_kindOfRow.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto [kind, isNew] = kinds.try_emplace(keyOf(row), kinds.size());
        if (isNew)
            m_firstOfKind.push_back(row);
        m_kindOfRow.push_back(kind->second);
    }
}

std::vector<std::size_t> RowIndex::firstOfEachKind(const std::vector<std::size_t>& rows) const {
    std::vector<bool> isSeen(m_firstOfKind.size());
    std::vector<std::size_t> firsts;
    for (const std::size_t row : rows) {
        if (!isSeen[kindOf(row)])
            firsts.push_back(row);
        isSeen[kindOf(row)] = true;
    }
    return firsts;
}

RowIndex::RowIndex(const std::vector<Row>& rows, const SessionData* session)
    : m_searchedTexts(rows.size()), m_steps(timedStepsOf(rows, session)) {
    for (const Facet facet : allFacets)
        m_columns.at(static_cast<std::size_t>(facet)) = columnOf(rows, facet);
    findKinds(rows);
    inShares(rows.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t row = first; row < end; ++row)
            m_searchedTexts[row] = searchedTextOf(rows[row]);
    });
    std::set<std::int64_t> tokens;
    for (const TimedStep& step : m_steps)
        tokens.insert(step.tokens);
    tokens.erase(0);
    m_tokenValues.assign(tokens.begin(), tokens.end());
}

std::optional<std::int64_t> RowIndex::tokensOf(const RowFilter& filter) const {
    if (!filter.tokens || m_tokenValues.empty())
        return std::nullopt;
    const auto next = std::ranges::lower_bound(m_tokenValues, *filter.tokens);
    return next == m_tokenValues.end() ? m_tokenValues.back() : *next;
}

SiftedRows RowIndex::sift(const std::vector<Row>& rows, const RowFilter& filter) const {
    const RowSearch search(filter.search);
    SiftedRows sifted{filter, std::vector(rows.size(), Visibility::Shown),
                      std::vector<float>(rows.size())};
    const std::optional<std::int64_t> wanted = tokensOf(filter);
    std::vector<std::int64_t> tokens(rows.size());
    std::vector<bool> isPlaced(rows.size());
    for (const TimedStep& step : m_steps) {
        const bool isWanted = !wanted || step.tokens == 0 || step.tokens == *wanted;
        for (const std::size_t row : step.rows) {
            if (!isPlaced[row])
                sifted.visibility[row] = isWanted ? Visibility::Shown : Visibility::Hidden;
            if (!isWanted)
                continue;
            // A row of several steps has no one share.
            const bool hasShare = !isPlaced[row] && step.seconds > 0;
            sifted.shares[row] =
                hasShare ? static_cast<float>(step.secondsOf(rows[row]) / step.seconds) : 0;
            tokens[row] = step.tokens;
            isPlaced[row] = true;
        }
    }
    for (const Facet facet : allFacets) {
        if (filter[facet].showsAll())
            continue;
        std::vector<bool> isShown;
        for (const std::string& value : values(facet))
            isShown.push_back(filter[facet].shows(value));
        for (std::size_t row = 0; row < rows.size(); ++row) {
            if (!isShown[valueIndex(facet, row)])
                sifted.visibility[row] = Visibility::Hidden;
        }
    }
    inShares(search.isEmpty() ? 0 : rows.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t row = first; row < end; ++row) {
            if (sifted.visibility[row] == Visibility::Shown &&
                !search.matches(rows[row], m_searchedTexts[row], tokens[row]))
                sifted.visibility[row] = Visibility::Unmatched;
        }
    });
    return sifted;
}

} // namespace rafter
