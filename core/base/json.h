#pragma once

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/base/text.h"

#include <nlohmann/json.hpp>

#include <functional>

// Parsing and writing JSON, and typed access to an object's fields.
namespace rafter {

// Receives a document piece by piece, for one that is too large to hold. NaN and infinities arrive
// as null.
class JsonHandler {
public:
    virtual ~JsonHandler() = default;
    virtual void open(bool isObject) = 0;
    virtual void close(bool isObject) = 0;
    virtual void key(std::string_view name) = 0;
    virtual void text(std::string_view value) = 0;
    virtual void scalar(nlohmann::json value) = 0; // a number, a boolean or null
};

// Both accept comments, trailing commas, NaN and Infinity, as people and Python write them. They
// throw InputError, naming `subject` and the line. `nextPiece` returns an empty piece at the end.
void streamJson(const std::function<std::string_view()>& nextPiece, JsonHandler& handler,
                std::string_view subject);
nlohmann::json parseJson(std::string_view text, std::string_view subject = "The text");

void appendJsonString(std::string& json, std::string_view text); // with its quotes
// On one line; bytes that are not UTF-8 are replaced.
std::string dumpJson(const nlohmann::json& value);

// Null counts as absent, and errors name the field.
const nlohmann::json* findField(const nlohmann::json& object, const char* key);

// The elements of an array field. A missing field gives an empty array.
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
