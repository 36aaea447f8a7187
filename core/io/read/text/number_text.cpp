#include "core/io/read/text/number_text.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

bool isAllDigits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Groups of three; in India those before the last have two digits.
std::optional<std::string> withoutGrouping(std::string_view integer, char mark) {
    const std::vector<std::string_view> groups = splitText(integer, mark);
    if (groups[0].size() > 3 || groups[0].starts_with('0') || groups.back().size() != 3 ||
        !std::ranges::all_of(groups, isAllDigits))
        return std::nullopt;
    const bool indian = mark == ',' && groups[0].size() <= 2 && groups[1].size() == 2;
    std::string digits(groups[0]);
    for (std::size_t index = 1; index < groups.size(); ++index) {
        if (index + 1 < groups.size() && groups[index].size() != (indian ? 2U : 3U))
            return std::nullopt;
        digits += groups[index];
    }
    return digits;
}

struct Readings {
    std::optional<double> withPoint;
    std::optional<double> withComma;
};

Readings readingsOf(std::string_view text, bool whole) {
    Readings readings{parseGroupedNumber(text, '.'), parseGroupedNumber(text, ',')};
    for (std::optional<double>* reading : {&readings.withPoint, &readings.withComma}) {
        if (whole && *reading && !asWholeNumber(**reading))
            reading->reset();
    }
    return readings;
}

} // namespace

std::optional<double> parseGroupedNumber(std::string_view text, char decimalMark) {
    if (isAllDigits(text))
        return parseNumber(text);
    std::string plain(text);
    replaceAll(plain, "’", "'");
    const std::size_t start = plain.starts_with('-') || plain.starts_with('+') ? 1 : 0;
    const std::size_t end = std::min(plain.find(decimalMark), plain.size());
    const std::size_t group = plain.find_first_of(decimalMark == '.' ? ", '_" : ". '_");
    if (end < plain.size())
        plain[end] = '.';
    if (group < end) {
        const auto digits = withoutGrouping(plain.substr(start, end - start), plain[group]);
        if (!digits)
            return std::nullopt;
        plain.replace(start, end - start, *digits);
    }
    return parseNumber(plain);
}

std::optional<std::int64_t> asWholeNumber(double value) {
    if (value != std::floor(value) || std::abs(value) > 0x1p53)
        return std::nullopt;
    return static_cast<std::int64_t>(value);
}

std::optional<double> secondsPerUnit(std::string_view unit) {
    std::string plain = lowerCase(trimmed(unit));

    for (const std::string_view micro : {"µ", "μ", "Μ"})
        replaceAll(plain, micro, "u");
    if (isListed(plain, "ns nsec nsecs nsecond nanos nanosecond nanoseconds"))
        return 1e-9;
    if (isListed(plain, "us usec usecs usecond micros microsecond microseconds"))
        return 1e-6;
    if (isListed(plain, "ms msec msecs msecond millis millisecond milliseconds"))
        return 1e-3;
    if (isListed(plain, "s sec secs second seconds"))
        return 1;
    return std::nullopt;
}

void NumberStyle::learn(std::string_view text, bool whole) {
    if (isAllDigits(text)) {
        m_hasBareWholeNumbers |= whole;
        m_hasUngroupedThousands |= text.size() > 3;
        return;
    }
    const auto [withPoint, withComma] = readingsOf(text, whole);
    m_pointVotes += withPoint && !withComma ? 1 : 0;
    m_commaVotes += withComma && !withPoint ? 1 : 0;
}

std::optional<double> NumberStyle::read(std::string_view text, bool whole) const {
    if (isAllDigits(text))
        return parseNumber(text);
    const auto [withPoint, withComma] = readingsOf(text, whole);
    if (!withPoint || !withComma || *withPoint == *withComma)
        return withPoint ? withPoint : withComma;
    if ((m_pointVotes > 0) != (m_commaVotes > 0))
        return m_pointVotes > 0 ? withPoint : withComma;
    if (m_pointVotes == 0) {
        if (m_separator == ',')
            return withPoint;
        if (whole && m_hasBareWholeNumbers)
            return std::max(*withPoint, *withComma);
        if (m_separator == ';' ? m_hasUngroupedThousands : containsText(text, "."))
            return std::min(*withPoint, *withComma);
    }
    throw InputError(fmt::format("'{0}' is ambiguous: it may be {1} or {2}. Write it without a "
                                 "thousands separator, as {2} or {1:.4f}.",
                                 elided(text, 40), std::min(*withPoint, *withComma),
                                 std::max(*withPoint, *withComma)));
}

} // namespace rafter
