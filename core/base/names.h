#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rafter {

using Names = std::vector<std::string>;

// The names of an enumeration's values, in order. Each enumeration specializes this, or overloads
// namesOf() if its names come from a table.
template <typename Enum>
extern const Names enumNames;

template <typename Enum>
const Names& namesOf(Enum) {
    return enumNames<Enum>;
}

template <typename Enum>
const std::string& nameOf(Enum value) {
    return namesOf(value).at(static_cast<std::size_t>(value));
}

template <typename Enum>
std::optional<Enum> fromName(std::string_view name) {
    const Names& names = namesOf(Enum{});
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (names[index] == name)
            return static_cast<Enum>(index);
    }
    return std::nullopt;
}

} // namespace rafter
