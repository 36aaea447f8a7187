#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers as spreadsheets write them: 1,234.5 or 1.234,5 or 1 234,5 or 1.2E+03.
namespace rafter {

// `decimalMark` is '.' or ','. The other of those, a space, ' or _ may separate thousands.
std::optional<double> parseGroupedNumber(std::string_view text, char decimalMark);

std::optional<std::int64_t> asWholeNumber(double value);

// The seconds in "ns", "µs", "msec", "seconds" and so on.
std::optional<double> secondsPerUnit(std::string_view unit);

// Learns a file's decimal mark from those of its numbers that can be read in only one way.
class NumberStyle {
public:
    NumberStyle() = default;
    explicit NumberStyle(char separator) : m_separator(separator) {}

    void learn(std::string_view text, bool whole);

    // Empty if it is no number. Throws InputError if it could be either of two.
    std::optional<double> read(std::string_view text, bool whole) const;

private:
    char m_separator = ',';
    std::int64_t m_pointVotes = 0;
    std::int64_t m_commaVotes = 0;
    bool m_hasBareWholeNumbers = false; // beside those, "1.000" must mean a thousand
    bool m_hasUngroupedThousands = false;
};

} // namespace rafter
