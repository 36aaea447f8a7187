#include "core/base/json.h"

namespace rafter {
namespace {

void requireShallow(std::string_view text) {
    constexpr int maxDepth = 64;
    int depth = 0;
    bool inString = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\\')
            ++at;
        else if (letter == '"')
            inString = !inString;
        else if (!inString && (letter == ']' || letter == '}'))
            --depth;
        else if (!inString && (letter == '[' || letter == '{') && ++depth > maxDepth)
            throw InputError("The JSON is nested more than 64 levels deep.");
    }
}

} // namespace

nlohmann::json parseJson(std::string_view text) {
    requireShallow(text);
    try {
        return nlohmann::json::parse(text);
    } catch (const nlohmann::json::exception& error) {
        const std::string_view reason = error.what();
        throw InputError("Not valid JSON: " + elided(reason.substr(reason.find("] ") + 2), 200) +
                         ".");
    }
}

std::string dumpJson(const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

const nlohmann::json* findField(const nlohmann::json& object, const char* key) {
    if (!object.is_object())
        throw InputError("Expected a JSON object, not " + elided(dumpJson(object), 60) + ".");
    const auto field = object.find(key);
    return field == object.end() || field->is_null() ? nullptr : &*field;
}

const nlohmann::json& arrayField(const nlohmann::json& object, const char* key) {
    static const nlohmann::json none = nlohmann::json::array();
    const nlohmann::json* field = findField(object, key);
    if (field && !field->is_array())
        throw InputError(std::string("The field '") + key + "' must be an array.");
    return field ? *field : none;
}

} // namespace rafter
