#include "core/filter/row_search.h"

#include "core/base/text.h"
#include "core/io/write/row_fields.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>

namespace rafter {
namespace {

// Empty where the row has no such value.
using ValueReader = std::function<std::string(const Row&, std::int64_t tokens)>;
using ValueTest = std::function<bool(const std::string& value)>;

std::string searchedCell(const Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell))
        return *text;
    if (const auto* count = std::get_if<std::int64_t>(&cell))
        return std::to_string(*count);
    const auto* number = std::get_if<double>(&cell);
    return number ? fmt::format("{}", *number) : "";
}

// A word comes before a field of its name, which then serves the rows that leave the word open.
ValueReader readerOf(const std::string& key) {
    std::vector<const WordRule*> rules;
    for (const Operation op : allOperations())
        rules.push_back(rulesOf(op).findWord(key));
    const auto named = std::ranges::find(rowFields(), key, &RowField::name);
    const RowField* field = named != rowFields().end() && named->value ? &*named : nullptr;
    if (!field && std::ranges::count(rules, nullptr) == std::ssize(rules))
        return {};
    return [rules, field, isTokens = key == "tokens"](const Row& row, std::int64_t tokens) {
        if (isTokens && tokens > 0)
            return std::to_string(tokens);
        const WordRule* rule = rules[static_cast<std::size_t>(row.workload.op())];
        std::string value = rule ? rule->write(row.workload) : "";
        if (value.empty() && field)
            return searchedCell(field->data(row));
        return value.empty() && rule ? rule->defaultValue : value;
    };
}

std::optional<double> searchedNumber(std::string_view text) {
    if (const std::optional<std::int64_t> size = parseSize(text))
        return static_cast<double>(*size);
    return parseNumber(text);
}

double requireNumber(std::string_view text, const std::string& term) {
    if (const std::optional<double> number = searchedNumber(text))
        return *number;
    throw InputError(fmt::format("In the search, {} needs a number, not '{}'.", elided(term, 40),
                                 elided(text, 40)));
}

ValueTest withinRange(double low, double high) {
    return [low, high](const std::string& value) {
        const std::optional<double> number = parseNumber(value);
        return number && *number >= low && *number <= high;
    };
}

ValueTest equalTo(std::string_view item, const std::string& term) {
    if (const std::size_t dots = item.find(".."); dots != item.npos) {
        const std::string_view last = item.substr(dots + 2);
        return withinRange(requireNumber(item.substr(0, dots), term),
                           last.empty() ? HUGE_VAL : requireNumber(last, term));
    }
    if (const std::optional<double> number = searchedNumber(item))
        return withinRange(*number, *number);
    return
        [wanted = lowerCase(item)](const std::string& value) { return lowerCase(value) == wanted; };
}

ValueTest testOf(const std::string& sign, const std::string& operand, const std::string& term) {
    if (sign != "=" && sign != "!=") {
        const double edge = requireNumber(operand, term);
        const double far = sign[0] == '<' ? -HUGE_VAL : HUGE_VAL;
        const double near = sign.size() == 1 ? std::nextafter(edge, far) : edge;
        return withinRange(std::min(near, far), std::max(near, far));
    }
    std::vector<ValueTest> items;
    for (const std::string_view item : splitText(operand, ','))
        items.push_back(equalTo(item, term));
    return [items, wanted = sign == "="](const std::string& value) {
        return std::ranges::any_of(items, [&](const ValueTest& test) { return test(value); }) ==
               wanted;
    };
}

} // namespace

std::string searchedTextOf(const Row& row) {
    std::string text = labelOf(row.workload) + ' ' + toWords(row.workload);
    if (row.device)
        text += ' ' + row.device->id + ' ' + row.device->name;
    if (row.result)
        text += ' ' + row.result->kernel + ' ' + row.result->provider;
    return lowerCase(text);
}

RowSearch::RowSearch(std::string_view search) {
    static const std::regex spacedSign(R"(\s*(<=|>=|!=|[<>=])\s*)");
    static const std::regex comparison(R"(^([A-Za-z_]{1,40})(<=|>=|!=|[<>=]))");
    const std::string joined = std::regex_replace(std::string(search), spacedSign, "$1");
    for (const std::string_view piece : splitText(joined, ' ')) {
        const std::string term(trimmed(piece));
        std::smatch parts;
        // A kernel's name may hold these signs too, so an unknown key is text.
        const ValueReader read = std::regex_search(term, parts, comparison)
                                     ? readerOf(lowerCase(parts.str(1)))
                                     : nullptr;
        if (!read)
            addOnce(m_texts, lowerCase(term));
        else if (parts.suffix().length() > 0) // else it is still being typed
            m_comparisons.emplace_back([read, test = testOf(parts[2], parts.suffix(), term)](
                                           const Row& row, std::int64_t tokens) {
                const std::string value = read(row, tokens);
                return !value.empty() && test(value);
            });
    }
}

bool RowSearch::matches(const Row& row, std::string_view searchedText, std::int64_t tokens) const {
    return std::ranges::all_of(m_texts,
                               [&](const std::string& text) {
                                   return searchedText.find(text) != searchedText.npos;
                               }) &&
           std::ranges::all_of(m_comparisons,
                               [&](const auto& holds) { return holds(row, tokens); });
}

} // namespace rafter
