#include "core/io/read/table/json_records.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/columns.h"
#include "core/io/read/text/json_input.h"
#include "core/io/read/text/text_input.h"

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

    nlohmann::json objects = nlohmann::json::array();
    for (std::size_t number = 1; !text.empty(); ++number) {
        if (const std::string_view line = trimmed(takeLine(text)); !line.empty())
            objects.push_back(parseJson(line, fmt::format("{}, line {}", sourceName, number)));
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

nlohmann::json parseJsonOrLines(std::string_view text, const std::string& sourceName) {
    limit::require(text.size(), limit::jsonBytes, "bytes of JSON", sourceName);
    return isJsonLines(text) ? parseJsonLines(text, sourceName) : parseJson(text, sourceName);
}

bool isWrapper(const nlohmann::json& document) {
    return document.is_object() && !document.contains("workload") &&
           std::count_if(document.begin(), document.end(), isArrayOfObjects) == 1;
}

// {"m": {"0": 1, "1": 16}, …} or {"m": [1, 16], …}
bool isStoredByColumns(const nlohmann::json& document) {
    if (!document.is_object() || document.size() < 2 || isWrapper(document))
        return false;
    Cells keys;
    keys.reserve(document.size());
    for (const auto& [key, column] : document.items()) {
        if (!column.is_structured() || column.type() != document.front().type() ||
            column.size() != document.front().size())
            return false;
        keys.push_back(key);
    }
    return headerScore(keys) > 0;
}

nlohmann::json objectsOfColumns(const nlohmann::json& document) {
    std::map<std::pair<std::size_t, std::string>, nlohmann::json> rows; // "9" before "10"
    for (const auto& [key, column] : document.items()) {
        for (const auto& [index, value] : column.items())
            rows[{index.size(), index}][key] = value;
    }
    nlohmann::json objects = nlohmann::json::array();
    for (auto& [index, row] : rows)
        objects.push_back(std::move(row));
    return objects;
}

// A count or a name beside the records may well describe the file, and not each of them.
void shareWithRecords(const std::string& key, const std::string& value, JsonRecords& records) {
    const Columns shared = matchColumns({key});
    if (shared.fields.empty() || value.empty())
        return;
    const std::string& field = shared.fields.begin()->first;
    if (!isListed(field, "op recipe dtype device provider unit pass layout batch tokens m n k")) {
        records.notes.push_back(
            fmt::format("Ignored '{}', which stands outside the records.", elided(key, 30)));
        return;
    }
    const Columns own = matchColumns(records.keys);
    const std::size_t index = own.has(field) ? own.fields.at(field).index : records.keys.size();
    if (!own.has(field))
        records.keys.push_back(key);
    for (Cells& row : records.rows) {
        row.resize(records.keys.size());
        if (row[index].empty())
            row[index] = value;
    }
}

nlohmann::json objectsOf(nlohmann::json document, const std::string& sourceName) {
    if (document.is_object()) {
        nlohmann::json inner = nlohmann::json::array();
        if (isWrapper(document))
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

} // namespace

nlohmann::json parseJsonObjects(std::string_view text, const std::string& sourceName) {
    return objectsOf(parseJsonOrLines(text, sourceName), sourceName);
}

JsonRecords readJsonRecords(std::string_view text, const std::string& sourceName) {
    constexpr std::size_t mostShared = 50;
    nlohmann::json document = parseJsonOrLines(text, sourceName);
    JsonRecords records;
    std::map<std::string, std::string> shared;
    if (isWrapper(document)) {
        for (const auto& [key, value] : document.items()) {
            if (value.is_primitive() && shared.size() < mostShared)
                shared[key] = cellOf(value);
        }
    } else if (isStoredByColumns(document)) {
        if (document.front().is_array() && document.front().size() > 1)
            records.notes.emplace_back(
                "The lists are equally long, and were read as the columns of a table. For every "
                "combination of their values, put the object in [ ].");
        document = objectsOfColumns(document);
    }
    const nlohmann::json objects = objectsOf(std::move(document), sourceName);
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
    for (const auto& [key, value] : shared)
        shareWithRecords(key, value, records);
    return records;
}

} // namespace rafter
