#include "core/io/read/json_records.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/read/json_input.h"
#include "core/io/read/text_input.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace rafter {
namespace {

bool isJsonLines(std::string_view text) {
    text = trimmed(text);
    const std::string_view first = trimmed(takeLine(text));
    return first.starts_with('{') && first.ends_with('}') && trimmed(text).starts_with('{');
}

nlohmann::json parseJsonLines(std::string_view text, const std::string& sourceName) {
    limit::require(text.size(), limit::jsonBytes, "bytes of JSON", sourceName);
    nlohmann::json objects = nlohmann::json::array();
    for (std::size_t number = 1; !text.empty(); ++number) {
        if (const std::string_view line = trimmed(takeLine(text)); !line.empty())
            objects.push_back(parseJsonText(line, fmt::format("{}, line {}", sourceName, number)));
    }
    return objects;
}

bool isArrayOfObjects(const nlohmann::json& value) {
    return value.is_array() && !value.empty() && value.front().is_object();
}

std::string cellOf(const nlohmann::json& value) {
    if (value.is_string())
        return std::string(trimmed(value.get<std::string>()));
    if (value.is_null() || value.is_object())
        return {};
    // In exponent form no reader can take the point for a thousands separator.
    if (value.is_number_float() && !wholeNumberOf(value))
        return fmt::format("{:.16e}", value.get<double>());
    return value.dump();
}

} // namespace

nlohmann::json parseJsonObjects(std::string_view text, const std::string& sourceName) {
    nlohmann::json document =
        isJsonLines(text) ? parseJsonLines(text, sourceName) : parseJsonText(text, sourceName);
    if (document.is_object()) {
        const bool isWrapper =
            std::count_if(document.begin(), document.end(), isArrayOfObjects) == 1 &&
            !document.contains("workload");
        nlohmann::json inner = nlohmann::json::array();
        if (isWrapper)
            inner = std::move(*std::find_if(document.begin(), document.end(), isArrayOfObjects));
        else
            inner.push_back(std::move(document));
        document = std::move(inner);
    }
    const auto isObject = [](const nlohmann::json& value) { return value.is_object(); };
    if (!document.is_array() || !std::all_of(document.begin(), document.end(), isObject))
        throw InputError(sourceName + " must be a list of objects that name their values, such as "
                                      R"([{"m": 1, "n": 4096, "k": 4096}].)");
    limit::require(document.size(), limit::tableRows, "records", sourceName);
    return document;
}

JsonRecords readJsonRecords(std::string_view text, const std::string& sourceName) {
    const nlohmann::json objects = parseJsonObjects(text, sourceName);
    JsonRecords records;
    std::map<std::string, std::size_t> indices;
    for (const nlohmann::json& object : objects) {
        Cells& row = records.rows.emplace_back();
        for (const auto& [key, value] : object.items()) {
            const auto [entry, isNew] = indices.emplace(key, indices.size());
            if (isNew)
                records.keys.push_back(key);
            row.resize(records.keys.size());
            row[entry->second] = cellOf(value);
        }
        limit::require(indices.size(), limit::tableColumns, "different keys", sourceName);
        limit::require(indices.size() * objects.size(), limit::tableCells, "cells", sourceName);
    }
    return records;
}

} // namespace rafter
