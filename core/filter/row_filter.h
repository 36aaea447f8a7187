#pragma once

#include "core/base/names.h"

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace rafter {

// A property that rows can be filtered by.
enum class Facet { Device, Recipe, Provider, Layer, Run };
template <>
inline const Names enumNames<Facet> = {"device", "recipe", "provider", "layer", "run"};
constexpr std::array allFacets{Facet::Device, Facet::Recipe, Facet::Provider, Facet::Layer,
                               Facet::Run};

// The filter on one facet. It lists either the hidden values or the shown ones, which decides
// whether a value that appears later is shown.
struct FacetChoice {
    std::set<std::string> listed;
    bool showsOnlyListed = false;

    bool shows(const std::string& value) const { return listed.contains(value) == showsOnlyListed; }
    bool showsAll() const { return listed.empty() && !showsOnlyListed; }
    void toggle(const std::string& value);
    // Shows only this value. If it is the only one shown already, shows everything again.
    void isolate(const std::string& value);

    bool operator==(const FacetChoice&) const = default;
};

// Which rows the views and the table are about.
struct RowFilter {
    std::string search; // see RowSearch
    // Selects one step of a model. Rows of no model are always shown.
    std::optional<std::int64_t> tokens;
    std::array<FacetChoice, allFacets.size()> choices;

    FacetChoice& operator[](Facet facet) { return choices.at(static_cast<std::size_t>(facet)); }
    const FacetChoice& operator[](Facet facet) const {
        return choices.at(static_cast<std::size_t>(facet));
    }

    bool operator==(const RowFilter&) const = default;
};

} // namespace rafter
