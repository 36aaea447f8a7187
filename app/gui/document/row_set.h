#pragma once

#include "app/gui/document/session_store.h"
#include "core/plot/figure_spec.h"

namespace rafter::gui {

using RowIndices = std::vector<std::size_t>;

// The user's filter on the rows, and how the table sorts and groups them.
struct Listing {
    RowFilter filter;
    std::int64_t baselineRun = 0; // as in FigureSpec
    int sortColumn = -1;          // none: the order in which they were added
    bool descending = false;
    bool groupsLayers = false;
    std::set<std::string> openLayers; // whose groups are unfolded

    bool operator==(const Listing&) const = default;
};

// A line of the table. The first row of a layer's group heads it, and represents the whole group
// while it is folded.
struct TableLine {
    std::size_t first = 0;     // in RowSet::matching
    std::size_t count = 1;     // the number of rows that the line represents
    std::size_t groupSize = 0; // if it leads a group of several
};

// The rows of one snapshot, with everything that takes a pass over them to compute.
struct RowSet {
    SharedSnapshot snapshot = std::make_shared<Snapshot>();
    SharedRows rows = std::make_shared<std::vector<Row>>();
    AnalysisOptions analysis;
    std::shared_ptr<const RowIndex> index = std::make_shared<RowIndex>();
    std::vector<bool> filledColumns; // whether any row has a value in the column
    std::size_t measuredCount = 0;

    Listing listing; // its search is left out if it is invalid
    std::string searchProblem;
    std::shared_ptr<const SiftedRows> sifted = std::make_shared<SiftedRows>();
    std::shared_ptr<const RowIndices> sorted; // all rows, by the sorting column if there is one
    RowIndices matching;                      // those that pass the filter, in the table's order
    std::vector<TableLine> lines;
    std::vector<int> lineOfRow; // or -1
    std::optional<std::size_t> furthestBelowRoof;

    std::size_t rowOfLine(std::size_t line) const { return matching[lines[line].first]; }
    FigureSpec figureContext() const; // all that every view shares
};

// Reuses the rows of `before` if the snapshot and the analysis are unchanged, and its estimates if
// the analysis is.
RowSet buildRowSet(const RowSet& before, const SharedSnapshot& snapshot, AnalysisOptions analysis,
                   Listing listing);

} // namespace rafter::gui
