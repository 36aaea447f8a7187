#include "core/base/json.h"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <utility>

#include <cmath>

namespace rafter {
namespace {

// Deeper values would overflow the stack when they are copied or printed.
constexpr int mostJsonLevels = 64;
constexpr std::size_t mostValueBytes = 16'000'000;

// RapidJSON's input stream and its handler, whose members have the names that it asks for.
class JsonFeed : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonFeed> {
public:
    JsonFeed(const std::function<std::string_view()>& nextPiece, JsonHandler& handler,
             std::string_view subject)
        : m_nextPiece(nextPiece), m_handler(handler), m_subject(subject) {}

    char Peek() { return m_at < m_buffer.size() || refill() ? m_buffer[m_at] : '\0'; }
    char Take() { return m_at < m_buffer.size() || refill() ? m_buffer[m_at++] : '\0'; }
    std::size_t Tell() const { return m_bytesBefore + m_at; }
    // Only parsing in place writes.
    char* PutBegin() { return nullptr; }
    void Put(char) {}
    std::size_t PutEnd(char*) { return 0; }

    // RapidJSON finds these by name, and not through virtual calls.
    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
    bool Null() { return scalar(nullptr); }
    bool Bool(bool value) { return scalar(value); }
    bool RawNumber(const char* digits, rapidjson::SizeType length, bool) {
        if (const auto whole = parseInteger({digits, length}))
            return scalar(*whole);
        const std::optional<double> number = parseNumber({digits, length});
        return number ? scalar(*number) : scalar(nullptr);
    }
    bool String(const char* text, rapidjson::SizeType length, bool) {
        m_valueStart = Tell();
        m_handler.text({text, length});
        return true;
    }
    bool Key(const char* name, rapidjson::SizeType length, bool) {
        m_handler.key({name, length});
        capitalizeNonFinite();
        return true;
    }
    bool StartObject() { return open(true); }
    bool StartArray() { return open(false); }
    bool EndObject(rapidjson::SizeType) { return close(true); }
    bool EndArray(rapidjson::SizeType) { return close(false); }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)

    [[noreturn]] void fail(rapidjson::ParseErrorCode code) {
        if (m_at == m_buffer.size() && !refill() && m_depth > 0)
            throw InputError(fmt::format("{} is cut off: its JSON ends in the middle.", m_subject));
        throw InputError(fmt::format(
            "{} is not valid JSON at line {}, near '{}': {}", m_subject,
            m_linesBefore + linesTaken() + 1,
            elided(trimmed(m_buffer.substr(m_at - std::min<std::size_t>(m_at, 12), 24)), 24),
            Peek() == '\n' && code == rapidjson::kParseErrorStringEscapeInvalid
                ? "The line ends before its closing quote."
                : rapidjson::GetParseError_En(code)));
    }

private:
    std::ptrdiff_t linesTaken() const {
        return std::ranges::count(std::string_view(m_buffer).substr(0, m_at), '\n');
    }

    bool refill() {
        if (Tell() - m_valueStart > mostValueBytes)
            throw InputError(fmt::format(
                "{} has more than 16,000,000 bytes in one value, which is the limit.", m_subject));
        const std::string_view piece = m_nextPiece();
        if (piece.empty())
            return false;
        m_linesBefore += linesTaken();
        m_bytesBefore += m_at;
        m_buffer.erase(0, std::exchange(m_at, 0)).append(piece);
        // Profilers copy control characters from the names of threads. They count as spaces.
        for (char& letter : m_buffer)
            letter = letter > 0 && letter < ' ' && letter != '\n' ? ' ' : letter;
        return true;
    }

    // PyTorch's profiler prints a field that is not finite as C does: inf or nan.
    void capitalizeNonFinite() {
        constexpr std::size_t reach = 256;
        if (m_buffer.size() - m_at < reach)
            refill();
        const auto precedesValue = [](char letter) {
            return letter == ':' || letter == ',' || letter == ' ' || letter == '-' ||
                   letter == '\n';
        };
        std::size_t value = m_at;
        while (precedesValue(m_buffer[value]))
            ++value;
        const std::string_view start = std::string_view(m_buffer).substr(value, 3);
        if (start == "inf" || start == "nan")
            m_buffer.replace(value, 3, start == "inf" ? "Inf" : "NaN");
    }

    bool scalar(nlohmann::json value) {
        m_valueStart = Tell();
        m_handler.scalar(std::move(value));
        capitalizeNonFinite();
        return true;
    }

    bool open(bool isObject) {
        if (++m_depth > mostJsonLevels)
            throw InputError(
                fmt::format("{} has more than {} levels of nesting, which is the limit.", m_subject,
                            mostJsonLevels));
        m_valueStart = Tell();
        m_handler.open(isObject);
        capitalizeNonFinite();
        return true;
    }

    bool close(bool isObject) {
        --m_depth;
        m_handler.close(isObject);
        return true;
    }

    const std::function<std::string_view()>& m_nextPiece;
    JsonHandler& m_handler;
    std::string_view m_subject;
    std::string m_buffer;
    std::size_t m_at = 0;
    std::size_t m_bytesBefore = 0; // the buffer, as is the next
    std::ptrdiff_t m_linesBefore = 0;
    std::size_t m_valueStart = 0;
    int m_depth = 0;
};

class DocumentBuilder : public JsonHandler {
public:
    explicit DocumentBuilder(nlohmann::json& document) : m_next(&document) {}

    void open(bool isObject) override {
        m_open.push_back(&add(isObject ? nlohmann::json::object() : nlohmann::json::array()));
    }
    void close(bool) override { m_open.pop_back(); }
    void key(std::string_view name) override { m_next = &(*m_open.back())[validUtf8(name)]; }
    void text(std::string_view value) override { add(validUtf8(value)); }
    // JSON has one type of number, so 60.0 is as good a count as 60.
    void scalar(nlohmann::json value) override {
        if (value.is_number_float()) {
            const double number = value.get<double>();
            const bool isMinusZero = number == 0 && std::signbit(number);
            if (std::abs(number) < 0x1p53 && number == std::trunc(number) && !isMinusZero)
                value = static_cast<std::int64_t>(number);
        }
        add(std::move(value));
    }

private:
    nlohmann::json& add(nlohmann::json value) {
        if (!m_open.empty() && m_open.back()->is_array())
            return m_open.back()->emplace_back(std::move(value));
        return *m_next = std::move(value);
    }

    nlohmann::json* m_next;
    std::vector<nlohmann::json*> m_open;
};

} // namespace

void streamJson(const std::function<std::string_view()>& nextPiece, JsonHandler& handler,
                std::string_view subject) {
    using namespace rapidjson;
    // Numbers come as text, since RapidJSON's own conversion may be wrong in the last digit.
    constexpr unsigned flags = kParseCommentsFlag | kParseTrailingCommasFlag | kParseNanAndInfFlag |
                               kParseNumbersAsStringsFlag;
    JsonFeed feed(nextPiece, handler, subject);
    if (const ParseResult result = Reader().Parse<flags>(feed, feed); result.IsError())
        feed.fail(result.Code());
}

nlohmann::json parseJson(std::string_view text, std::string_view subject) {
    nlohmann::json document;
    DocumentBuilder builder(document);
    streamJson([&] { return std::exchange(text, {}); }, builder, subject);
    return document;
}

} // namespace rafter
