#include "core/io/read/text/json_input.h"

#include "core/base/text.h"
#include "core/io/read/text/number_text.h"

#include <nlohmann/json.hpp>

namespace rafter {

const nlohmann::json* memberOf(const nlohmann::json& object, std::string_view key) {
    const auto found = object.find(std::string(key));
    return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::string textOf(const nlohmann::json& object, std::string_view key) {
    const nlohmann::json* member = memberOf(object, key);
    return member && member->is_string() ? member->get<std::string>() : "";
}

std::optional<std::int64_t> wholeNumberOf(const nlohmann::json& value) {
    if (value.is_number())
        return asWholeNumber(value.get<double>());
    if (!value.is_string())
        return std::nullopt;
    const std::optional<double> number = parseNumber(trimmed(value.get<std::string>()));
    return number ? asWholeNumber(*number) : std::nullopt;
}

} // namespace rafter
