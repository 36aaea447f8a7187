#pragma once

#include "core/workload/words.h"

namespace rafter {

void removeWord(std::vector<Word>& words, std::string_view key);

// Keeps only the words that the operation has.
std::vector<Word> wordsFor(Operation op, std::vector<Word> words);

// A word's default value, or empty if it has no fixed one.
std::string defaultValueOf(std::string_view key);

// Appends each of `more` whose key is not there yet.
void addMissingWords(std::vector<Word>& words, const std::vector<Word>& more);

// Removes a word and returns its values, which must be positive. Empty if it is not there.
std::vector<std::int64_t> takeSizes(std::vector<Word>& words, std::string_view key);

} // namespace rafter
