#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rafter {

// Turns JSON as Python, profilers and people write it into what a strict parser takes, a piece at a
// time: NaN and inf become null, comments and trailing commas go, and strings are made valid. It
// also enforces the limits on nesting and on the length of a value.
class JsonRepair {
public:
    explicit JsonRepair(std::string sourceName) : m_sourceName(std::move(sourceName)) {}

    // An empty piece ends the input.
    void append(std::string_view piece, std::string& repaired);

private:
    enum class State { Between, Word, String, Escape, Slash, LineComment, Comment, CommentStar };

    void takeBetween(char letter, std::string& repaired);
    void takeInString(char letter, std::string& repaired);
    void takeInComment(char letter, std::string& repaired);
    void endWord(std::string& repaired);

    std::string m_sourceName;
    State m_state = State::Between;
    std::string m_held; // a bare word, or the bytes of a string that are not ASCII
    std::size_t m_tokenBytes = 0;
    std::size_t m_depth = 0;
    bool m_commaHeld = false;
};

// Throws InputError with the line.
nlohmann::json parseJsonText(std::string_view text, const std::string& sourceName);
[[noreturn]] void failOnJson(const std::exception& error, const std::string& sourceName);

// The member, or null if it is missing or null, or if `object` is no object.
const nlohmann::json* memberOf(const nlohmann::json& object, std::string_view key);
std::string textOf(const nlohmann::json& object, std::string_view key); // "" unless a string

// Also 12.0 and "12".
std::optional<std::int64_t> wholeNumberOf(const nlohmann::json& value);

} // namespace rafter
