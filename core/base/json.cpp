#include "core/base/json.h"

#include <rapidjson/writer.h>

namespace rafter {

namespace {

// An output stream for RapidJSON.
struct StringAppender {
    using Ch = char;
    std::string& target;
    void Put(char letter) { target += letter; }
    void Flush() {}
};

} // namespace

void appendJsonString(std::string& json, std::string_view text) {
    StringAppender appender{json};
    const std::string valid = validUtf8(text);
    rapidjson::Writer<StringAppender>(appender).String(
        valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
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
