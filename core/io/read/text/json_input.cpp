#include "core/io/read/text/json_input.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/read/text/number_text.h"
#include "core/io/read/text/text_input.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace rafter {
namespace {

bool isWordLetter(char letter) {
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z') || letter == '.' || letter == '-' || letter == '+';
}

} // namespace

void JsonRepair::append(std::string_view piece, std::string& repaired) {
    if (piece.empty() && m_state == State::Word)
        endWord(repaired);
    for (const char letter : piece) {
        if (m_state == State::String || m_state == State::Escape)
            takeInString(letter, repaired);
        else if (m_state == State::Between || m_state == State::Word)
            takeBetween(letter, repaired);
        else
            takeInComment(letter, repaired);
    }
    limit::require(m_tokenBytes, limit::jsonTokenBytes, "bytes in one value", m_sourceName);
}

void JsonRepair::takeBetween(char letter, std::string& repaired) {
    if (m_state == State::Word && !isWordLetter(letter))
        endWord(repaired);
    if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') {
        // Indentation is a third of a trace, and one space separates as well as many.
        if (letter == '\n' || repaired.empty() || repaired.back() > ' ')
            repaired += letter;
        return;
    }
    if (letter == '/') {
        m_state = State::Slash;
        return;
    }
    const bool closes = letter == ']' || letter == '}';
    if (m_commaHeld && !closes)
        repaired += ',';
    m_commaHeld = letter == ',';
    if (isWordLetter(letter)) {
        m_state = State::Word;
        m_held += letter;
        m_tokenBytes = m_held.size();
        return;
    }
    m_tokenBytes = 0;
    if (letter == '"')
        m_state = State::String;
    else if (letter == '[' || letter == '{')
        limit::require(++m_depth, limit::jsonDepth, "levels of nesting", m_sourceName);
    else if (closes && m_depth > 0)
        --m_depth;
    if (!m_commaHeld)
        repaired += letter;
}

void JsonRepair::takeInString(char letter, std::string& repaired) {
    ++m_tokenBytes;
    if (m_state == State::Escape) {
        m_state = State::String;
        if (containsText("\"\\/bfnrtu", {&letter, 1})) {
            repaired += letter;
            return;
        }
        repaired += '\\'; // a Windows path that was never escaped
    }
    if (static_cast<unsigned char>(letter) >= 0x80) {
        m_held += letter;
        return;
    }
    if (!m_held.empty()) {
        repaired += validUtf8(m_held);
        m_held.clear();
    }
    if (letter == '"')
        m_state = State::Between;
    else if (letter == '\\')
        m_state = State::Escape;
    repaired += letter < ' ' ? ' ' : letter;
}

void JsonRepair::takeInComment(char letter, std::string& repaired) {
    if (letter == '\n')
        repaired += letter;
    if (m_state == State::Slash) {
        m_state = letter == '/'   ? State::LineComment
                  : letter == '*' ? State::Comment
                                  : State::Between;
        if (m_state == State::Between)
            repaired += '/'; // for the parser to refuse
    } else if (m_state == State::LineComment) {
        m_state = letter == '\n' ? State::Between : State::LineComment;
    } else if (m_state == State::CommentStar && letter == '/') {
        m_state = State::Between;
    } else {
        m_state = letter == '*' ? State::CommentStar : State::Comment;
    }
}

void JsonRepair::endWord(std::string& repaired) {
    const bool endsInLetter = m_held.back() > '9';
    if (endsInLetter)
        m_held = lowerCase(m_held);
    const bool isNull =
        endsInLetter && isListed(m_held, "nan -nan inf -inf infinity -infinity none");
    repaired += isNull ? std::string_view("null") : std::string_view(m_held);
    m_held.clear();
    m_state = State::Between;
}

nlohmann::json parseJsonText(std::string_view text, const std::string& sourceName) {
    limit::require(text.size(), limit::jsonBytes, "bytes of JSON", sourceName);
    JsonRepair repair(sourceName);
    std::string repaired;
    repair.append(text, repaired);
    repair.append({}, repaired);
    try {
        return nlohmann::json::parse(repaired);
    } catch (const nlohmann::json::exception& error) {
        failOnJson(error, sourceName);
    }
}

void failOnJson(const std::exception& error, const std::string& sourceName) {
    std::string_view reason = error.what();
    if (containsAny(reason, {"unexpected end of input", "missing closing quote"}))
        throw InputError(sourceName + " is cut off: its JSON ends in the middle.");
    reason.remove_prefix(reason.find("] ") + 2);
    throw InputError(fmt::format("{} is not valid JSON: {}", sourceName, elided(reason, 200)));
}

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
