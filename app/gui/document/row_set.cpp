#include "app/gui/document/row_set.h"

#include "app/gui/common/latest_task.h"
#include "app/gui/table/row_columns.h"

#include <algorithm>

namespace rafter::gui {
namespace {

bool hasSameAnalysis(const AnalysisOptions& one, const AnalysisOptions& other) {
    return std::tie(one.baseline, one.model, one.cost, one.calibrations, one.library) ==
           std::tie(other.baseline, other.model, other.cost, other.calibrations, other.library);
}

void makeRows(RowSet& set, std::span<const Row> earlier) {
    set.rows = shareLarge(sessionRows(set.snapshot->data, set.analysis, earlier));
    set.index = shareLarge(RowIndex(*set.rows, &set.snapshot->data));
    set.filledColumns = filledColumnsOf(*set.rows, !set.index->steps().empty());
    set.measuredCount = static_cast<std::size_t>(std::ranges::count_if(
        *set.rows, [](const Row& row) { return row.measuredSeconds().has_value(); }));
}

void siftRows(RowSet& set) {
    try {
        set.sifted = std::make_shared<SiftedRows>(set.index->sift(*set.rows, set.listing.filter));
    } catch (const InputError& error) {
        set.searchProblem = error.what();
        set.listing.filter.search.clear();
        return siftRows(set);
    }
    set.matching = set.sifted->rowsAtLeast(Visibility::Shown);
    if (set.measuredCount == 0)
        return;
    std::optional<double> lowest;
    for (const std::size_t index : set.matching) {
        const std::optional<double> fraction = (*set.rows)[index].fractionOfRoof();
        if (fraction && (!lowest || *fraction < *lowest)) {
            lowest = fraction;
            set.furthestBelowRoof = index;
        }
    }
}

// Sorting takes far longer than filtering, so the order of all rows outlives a change of filter.
void sortMatching(RowSet& set, const RowSet& before) {
    const auto keyOf = [](const RowSet& one) {
        return std::tie(one.rows, one.listing.sortColumn, one.listing.descending,
                        one.sifted->shares);
    };
    if (before.sorted && keyOf(before) == keyOf(set)) {
        set.sorted = before.sorted;
    } else {
        RowIndices all = set.sifted->rowsAtLeast(Visibility::Hidden);
        sortRows(all, *set.rows, set.sifted->shares, rowColumns().at(set.listing.sortColumn),
                 set.listing.descending);
        set.sorted = std::make_shared<RowIndices>(std::move(all));
    }
    std::ranges::copy_if(*set.sorted, set.matching.begin(), [&](std::size_t row) {
        return set.sifted->visibility[row] == Visibility::Shown;
    });
}

// Each layer's rows follow its first. Unless a column sorts them, the longest layers come first.
void gatherLayers(RowSet& set) {
    constexpr auto unseen = static_cast<std::size_t>(-1);
    std::vector<std::size_t> leads(set.index->values(Facet::Layer).size(), unseen);
    for (std::size_t place = 0; place < set.matching.size(); ++place) {
        std::size_t& lead = leads[set.index->valueIndex(Facet::Layer, set.matching[place])];
        lead = std::min(lead, place);
    }
    const RowIndices before = set.matching;
    std::ranges::stable_sort(set.matching, {}, [&](std::size_t row) {
        const std::size_t lead = leads[set.index->valueIndex(Facet::Layer, row)];
        return std::pair(set.listing.sortColumn < 0 ? -set.sifted->shares[before[lead]] : 0, lead);
    });
}

void layOutLines(RowSet& set) {
    const auto layerAt = [&](std::size_t place) {
        return set.index->valueIndex(Facet::Layer, set.matching[place]);
    };
    set.lineOfRow.assign(set.rows->size(), -1);
    for (std::size_t first = 0, end = 0; first < set.matching.size(); first = end) {
        ++end;
        while (set.listing.groupsLayers && end < set.matching.size() &&
               layerAt(end) == layerAt(first))
            ++end;
        const std::size_t size = end - first;
        const bool isFolded = size > 1 && !set.listing.openLayers.contains(
                                              set.index->values(Facet::Layer)[layerAt(first)]);
        for (std::size_t place = first; place < end; ++place) {
            if (place == first || !isFolded)
                set.lines.push_back(
                    {place, isFolded ? size : 1, place == first && size > 1 ? size : 0});
            set.lineOfRow[set.matching[place]] = static_cast<int>(set.lines.size()) - 1;
        }
    }
}

} // namespace

FigureSpec RowSet::figureContext() const {
    return {.analysis = analysis,
            .devices = snapshot->shownDevices(),
            .filter = listing.filter,
            .session = {snapshot, &snapshot->data},
            .baselineRun = listing.baselineRun,
            .index = index,
            .sifted = sifted};
}

RowSet buildRowSet(const RowSet& before, const SharedSnapshot& snapshot, AnalysisOptions analysis,
                   Listing listing) {
    RowSet set{snapshot,          before.rows,          std::move(analysis),
               before.index,      before.filledColumns, before.measuredCount,
               std::move(listing)};
    const bool keepsEstimates = hasSameAnalysis(before.analysis, set.analysis);
    if (snapshot != before.snapshot || !keepsEstimates)
        makeRows(set, keepsEstimates ? std::span(*before.rows) : std::span<const Row>());
    siftRows(set);
    if (set.listing.sortColumn >= 0)
        sortMatching(set, before);
    if (set.listing.groupsLayers)
        gatherLayers(set);
    layOutLines(set);
    return set;
}

} // namespace rafter::gui
