#include "core/base/json.h"

#include <rapidjson/writer.h>

namespace rafter {

void appendJsonString(std::string& json, std::string_view text) {
    const std::string valid = validUtf8(text);
    // Room for the quotes, and for every byte to be escaped as \u00XX.
    const std::size_t start = json.size();
    json.resize(start + 2 + 6 * valid.size());
    rapidjson::InsituStringStream stream(json.data() + start);
    char* const begin = stream.PutBegin();
    rapidjson::Writer<rapidjson::InsituStringStream>(stream).String(
        valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
    json.resize(start + stream.PutEnd(begin));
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
