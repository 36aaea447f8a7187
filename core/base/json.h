#pragma once

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/base/text.h"

#include <nlohmann/json.hpp>

// Typed access to a JSON object's fields. Null counts as absent; errors name the field.
namespace rafter {

// Refuses nesting that would overflow the stack when the value is copied or printed.
nlohmann::json parseJson(std::string_view text);

// On one line; bytes that are not UTF-8 are replaced.
std::string dumpJson(const nlohmann::json& value);

const nlohmann::json* findField(const nlohmann::json& object, const char* key);

// The elements of an array field, or of none.
const nlohmann::json& arrayField(const nlohmann::json& object, const char* key);

template <typename Value>
std::optional<Value> optionalField(const nlohmann::json& object, const char* key) {
    const nlohmann::json* field = findField(object, key);
    if (!field)
        return std::nullopt;
    try {
        if constexpr (std::is_enum_v<Value>) {
            if (const auto value = fromName<Value>(field->get<std::string>()))
                return value;
        } else if (std::is_same_v<Value, bool> || !std::is_integral_v<Value> ||
                   field->is_number_integer()) {
            return field->get<Value>();
        }
    } catch (const nlohmann::json::exception&) { // NOLINT(bugprone-empty-catch): reported below
    }
    throw InputError(std::string("The field '") + key + "' cannot be " +
                     elided(dumpJson(*field), 60) + ".");
}

template <typename Value>
Value fieldOr(const nlohmann::json& object, const char* key, Value fallback = {}) {
    return optionalField<Value>(object, key).value_or(std::move(fallback));
}

template <typename Value>
Value requiredField(const nlohmann::json& object, const char* key) {
    if (std::optional<Value> value = optionalField<Value>(object, key))
        return std::move(*value);
    throw InputError(std::string("The field '") + key + "' is missing.");
}

} // namespace rafter
