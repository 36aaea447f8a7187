#pragma once

#include "core/filter/row_filter.h"
#include "core/filter/timed_steps.h"

namespace rafter {

// A device's id, a recipe with how it runs, a provider, a layer's name or shape, a run's number.
// Empty for a row that has none.
std::string facetValueOf(const Row& row, Facet facet);
std::string facetText(const Row& row, Facet facet); // the same, as shown to users

// Unmatched means that only the search excludes the row.
enum class Visibility : std::uint8_t { Hidden, Unmatched, Shown };

// What a filter leaves, with an element for each row.
struct SiftedRows {
    RowFilter filter;
    std::vector<Visibility> visibility;
    // Each row's share of its step's time, hidden rows included. 0 if it is not known.
    std::vector<float> shares;

    std::vector<std::size_t> rowsAtLeast(Visibility least) const;
};

// The facts that filters need about each row, computed once so that filtering is instant. It does
// not keep the rows.
class RowIndex {
public:
    RowIndex() = default;
    RowIndex(const std::vector<Row>& rows, const SessionData* session);

    // In order of appearance, but recipes in their usual order.
    const Names& values(Facet facet) const { return column(facet).values; }
    std::uint32_t valueIndex(Facet facet, std::size_t row) const {
        return column(facet).ofRow[row];
    }
    // Rows are of one kind if they have the same roof, the same source of their time, and the same
    // value in every facet but the layer. Rows are large, so a view that needs only those facts
    // reads one row of each kind.
    std::uint32_t kindOf(std::size_t row) const { return m_kindOfRow[row]; }
    const std::vector<std::size_t>& firstOfEachKind() const { return m_firstOfKind; }
    std::vector<std::size_t> firstOfEachKind(const std::vector<std::size_t>& rows) const;

    const std::vector<TimedStep>& steps() const { return m_steps; }
    const std::vector<std::int64_t>& tokenValues() const { return m_tokenValues; } // ascending
    // The smallest of tokenValues() that is at least the filter's, or else the largest.
    std::optional<std::int64_t> tokensOf(const RowFilter& filter) const;

    // `rows` must be those that the index was made from. Throws InputError if the search is
    // invalid.
    SiftedRows sift(const std::vector<Row>& rows, const RowFilter& filter) const;

private:
    struct FacetColumn {
        Names values;
        std::vector<std::uint32_t> ofRow;
    };
    static FacetColumn columnOf(const std::vector<Row>& rows, Facet facet);
    void findKinds(const std::vector<Row>& rows);
    const FacetColumn& column(Facet facet) const {
        return m_columns.at(static_cast<std::size_t>(facet));
    }

    std::array<FacetColumn, allFacets.size()> m_columns;
    std::vector<std::uint32_t> m_kindOfRow;
    std::vector<std::size_t> m_firstOfKind;
    Names m_searchedTexts;
    std::vector<TimedStep> m_steps;
    std::vector<std::int64_t> m_tokenValues;
};

} // namespace rafter
