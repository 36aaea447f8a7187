#include "app/gui/common/word_completion.h"

#include "app/gui/common/text.h"
#include "core/workload/words.h"

#include <QRegularExpression>

namespace rafter::gui {
namespace {

std::vector<WordSuggestion> operationSuggestions() {
    return {{"gemm ", "a matrix product, Y[m,n] = X[m,k]·W[n,k]ᵀ"},
            {"conv ", "a convolution in one to three dimensions"},
            {"observer ", "a quantization observer"},
            {"quantize ", "a cast of activations, alone"},
            {"kernel ", "any other kernel, by its FLOPs and bytes"}};
}

std::vector<WordSuggestion> keySuggestions(const QString& line, Operation op) {
    std::vector<WordSuggestion> suggestions;
    for (const bool required : {true, false}) {
        for (const WordInfo& word : wordsOf(op)) {
            const QString key = toQt(word.key) + '=';
            if (word.required == required && !line.contains(' ' + key))
                suggestions.push_back({key, toQt(word.help)});
        }
    }
    return suggestions;
}

std::vector<WordSuggestion> valueSuggestions(const QString& key, Operation op) {
    std::vector<WordSuggestion> suggestions;
    for (const WordInfo& word : wordsOf(op)) {
        if (toQt(word.key) != key)
            continue;
        for (const std::string& choice : word.choices) {
            const std::optional<Recipe> recipe =
                word.key == "recipe" ? findRecipe(choice) : std::nullopt;
            const QString help = choice == word.defaultValue ? "the default" : "";
            suggestions.push_back({toQt(choice), recipe ? toQt(summaryOf(*recipe)) : help});
        }
    }
    return suggestions;
}

} // namespace

WordCompletion completeWords(const QString& line, int cursor) {
    const QString before = line.left(cursor);
    if (before.count('"') % 2 == 1 || (cursor < line.size() && !line[cursor].isSpace()))
        return {};
    int start = static_cast<int>(before.lastIndexOf(' ')) + 1;
    WordLine begun;
    readOperation(line.trimmed().section(' ', 0, 0).toStdString(), begun);
    const std::optional<Operation> op = begun.op;
    const auto equals = before.indexOf('=', start);

    std::vector<WordSuggestion> suggestions;
    if (before.left(start).trimmed().isEmpty()) {
        suggestions = operationSuggestions();
    } else if (op && equals < 0) {
        suggestions = keySuggestions(line, *op);
    } else if (op) {
        suggestions = valueSuggestions(before.mid(start, equals - start), *op);
        start = static_cast<int>(std::max(equals, before.lastIndexOf(','))) + 1;
    }
    const QString typed = before.mid(start);
    std::erase_if(suggestions, [&](const WordSuggestion& suggestion) {
        return !suggestion.text.startsWith(typed, Qt::CaseInsensitive) || suggestion.text == typed;
    });
    return {{start, cursor - start}, std::move(suggestions)};
}

TextSpan spanOfWord(const QString& line, const QString& key) {
    const QRegularExpression word("(?<!\\S)" + QRegularExpression::escape(key) + "(=\\S*)?(?!\\S)",
                                  QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch match = word.match(line);
    if (key.isEmpty() || !match.hasMatch())
        return {};
    return {static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength())};
}

} // namespace rafter::gui
