#pragma once

#include <QString>

#include <vector>

namespace rafter::gui {

struct TextSpan {
    int start = 0;
    int length = 0;
};

struct WordSuggestion {
    QString text; // "recipe=", "fp8-rowwise"
    QString help;
};

struct WordCompletion {
    TextSpan replaced; // what a suggestion takes the place of
    std::vector<WordSuggestion> suggestions;
};

// Operations, then the words that the operation still lacks, then the values of the word at hand.
WordCompletion completeWords(const QString& line, int cursor);

// Where the word with that key stands in the line. Empty if it is not there.
TextSpan spanOfWord(const QString& line, const QString& key);

} // namespace rafter::gui
