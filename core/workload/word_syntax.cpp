#include "core/base/text.h"
#include "core/workload/word_values.h"
#include "core/workload/words.h"

#include <algorithm>
#include <fmt/format.h>

// From text to words and their lists of values.
namespace rafter {
namespace {

bool isSpace(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r';
}

// Removes the first token from `text` and returns it without its quotes.
std::string takeToken(std::string_view& text) {
    std::string token;
    bool quoted = false;
    std::size_t at = 0;
    for (; at < text.size() && (quoted || !isSpace(text[at])); ++at) {
        if (text[at] == '"') {
            quoted = !quoted;
        } else if (quoted && text[at] == '\\' && at + 1 < text.size()) {
            ++at;
            token += text[at] == 'n' ? '\n' : text[at];
        } else {
            token += text[at];
        }
    }
    if (quoted)
        throw WordError(token.substr(0, token.find('=')),
                        fmt::format("The quote in '{}' is never closed.", elided(text, 60)));
    text = trimmed(text.substr(at));
    return token;
}

void addToken(WordLine& line, const std::string& token) {
    const std::size_t equals = token.find('=');
    if (equals != std::string::npos && equals > 0) {
        line.words.push_back({lowerCase(token.substr(0, equals)), token.substr(equals + 1)});
        return;
    }
    if (line.op || !line.words.empty())
        throw WordError(token, fmt::format("Expected word=value, not '{}'. Leave no space around "
                                           "'=' or after a comma.",
                                           elided(token, 40)));
    if (!readOperation(token, line))
        throw WordError(token,
                        fmt::format("Unknown operation '{}'.{} The operations are {}.",
                                    elided(token, 40), didYouMean(token, namesOf(Operation{})),
                                    joinText(namesOf(Operation{}), ", ")));
}

void addRange(std::string_view range, std::size_t dots, std::vector<std::string>& values) {
    const std::string_view rest = range.substr(dots + 2);
    const std::size_t plus = rest.find('+');
    const std::int64_t first = readInteger(range.substr(0, dots));
    const std::int64_t last = readInteger(rest.substr(0, plus));
    const bool doubles = plus == std::string_view::npos;
    const std::int64_t step = doubles ? first : readInteger(rest.substr(plus + 1));
    if (last < first)
        throw InputError("the range ends before it starts.");
    if (doubles && first < 1)
        throw InputError("a range without a step doubles, so it must start at 1 or more. For "
                         "steps, write 0..8+1.");
    if (first < 0 || step < 1)
        throw InputError("a range starts at 0 or more, and its step is at least 1.");
    if (!doubles && static_cast<std::size_t>((last - first) / step) + values.size() >= maxWorkloads)
        throw InputError("the sweep is past the limit of a million (1,000,000) workloads.");
    for (std::int64_t value = first;; value += doubles ? value : step) {
        values.push_back(std::to_string(value));
        if (last - value < (doubles ? value : step))
            return;
    }
}

} // namespace

const Word* findWord(const std::vector<Word>& words, std::string_view key) {
    const auto found = std::ranges::find(words, key, &Word::key);
    return found == words.end() ? nullptr : &*found;
}

bool readOperation(std::string_view name, WordLine& line) {
    const std::string lower = lowerCase(name);
    const bool hasAxes = lower == "conv1d" || lower == "conv2d" || lower == "conv3d";
    line.convAxes = hasAxes ? lower[4] - '0' : 0;
    line.op = hasAxes ? Operation::Conv : fromName<Operation>(lower);
    return line.op.has_value();
}

WordLine splitWords(std::string_view text) {
    WordLine line;
    for (text = trimmed(text); !text.empty();)
        addToken(line, takeToken(text));
    return line;
}

WordLine wordsFromArguments(const std::vector<std::string>& arguments) {
    WordLine line;
    for (const std::string& argument : arguments) {
        // The shell has already taken the quotes off a name, unless it came from canonical words.
        if (argument.starts_with("name=") && !argument.starts_with("name=\"")) {
            addToken(line, argument);
            continue;
        }
        for (std::string_view text = trimmed(argument); !text.empty();)
            addToken(line, takeToken(text));
    }
    return line;
}

std::vector<std::string> expandValues(const Word& word) {
    if (word.key == "name")
        return {word.value};
    std::vector<std::string> values;
    try {
        for (std::string_view item : splitText(word.value, ',')) {
            item = trimmed(item);
            if (item.empty())
                throw InputError("a value is missing.");
            if (!values.empty() && item.size() > 1 && item[0] == '0' && parseSize(item))
                throw InputError("commas list values, so write numbers without separators.");
            if (const std::size_t dots = item.find("..");
                dots != item.npos && word.key != "provider")
                addRange(item, dots, values);
            else
                values.emplace_back(item);
        }
    } catch (const InputError& error) {
        throw WordError(word.key, fmt::format("In {}={}: {}", elided(word.key, 40),
                                              elided(word.value, 60), error.what()));
    }
    return values;
}

} // namespace rafter
