#pragma once

#include "app/gui/document/session_store.h"
#include "core/plot/figure_spec.h"

namespace rafter::gui {

using RowIndices = std::vector<std::size_t>;

// What the user has chosen of the rows, and how the table arranges them.
struct Listing {
    RowFilter filter;
    std::int64_t baselineRun = 0; // as in FigureSpec
    int sortColumn = -1;          // none: the order in which they were added
    bool descending = false;
    bool groupsLayers = false;
    std::set<std::string> openLayers; // whose groups are unfolded

    bool operator==(const Listing&) const = default;
};

// A line of the table. A layer's group is led by its first row, which stands for all while folded.
struct TableLine {
    std::size_t first = 0;     // in RowSet::matching
    std::size_t count = 1;     // of the rows that it stands for
    std::size_t groupSize = 0; // if it leads a group of several
};

// The rows of one snapshot, with all that takes a pass over them.
struct RowSet {
    SharedSnapshot snapshot = std::make_shared<Snapshot>();
    SharedRows rows = std::make_shared<std::vector<Row>>();
    AnalysisOptions analysis;
    std::shared_ptr<const RowIndex> index = std::make_shared<RowIndex>();
    std::vector<bool> filledColumns; // whether any row has something to say there
    std::size_t measuredCount = 0;

    Listing listing; // without its search, if that makes no sense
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

// Takes from `before` what still holds.
RowSet buildRowSet(const RowSet& before, const SharedSnapshot& snapshot, AnalysisOptions analysis,
                   Listing listing);

} // namespace rafter::gui
