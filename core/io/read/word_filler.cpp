#include "core/io/read/word_filler.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

namespace rafter {

WordFiller::WordFiller(const std::vector<Word>& words) : m_words(words) {
    requireSingleValues(words, "The words");
}

std::optional<Recipe> WordFiller::recipe() const {
    const Word* word = findWord(m_words, "recipe");
    return word ? std::optional(recipeNamed(word->value)) : std::nullopt;
}

Workload WordFiller::complete(const SourceRow& row, const std::vector<Word>& stated) {
    if (!m_firstRow)
        m_firstRow = row;
    std::vector<Word> fillings;
    for (const Word& word : wordsFor(row.line.op.value_or(Operation::Gemm), m_words)) {
        Use& use = m_uses[word.key];
        const Word* own = findWord(stated, word.key);
        if (!own)
            fillings.push_back(word);
        else if (own->value != word.value && use.contradictions++ == 0)
            use.example = own->value;
    }
    return expandRows({row}, fillings).at(0);
}

void WordFiller::finish(std::vector<std::string>& notes) const {
    for (const Word& word : m_words) {
        const auto use = m_uses.find(word.key);
        if (use == m_uses.end() && m_firstRow)
            expandRows({*m_firstRow}, {word}); // throws, with the nearest word
        if (use != m_uses.end() && use->second.contradictions > 0)
            notes.push_back(fmt::format(
                "{0}={1} was not applied to {2} measured row{3} for which the file says otherwise, "
                "as in {0}={4}.",
                word.key, elided(word.value, 40), use->second.contradictions,
                use->second.contradictions == 1 ? "" : "s", elided(use->second.example, 40)));
    }
}

void requireSingleValues(const std::vector<Word>& words, const std::string& place) {
    for (const Word& word : words) {
        if (word.key != "name" && containsAny(word.value, {",", ".."}))
            throw InputError(
                fmt::format("{}: a time belongs to one workload, but {}={} lists several.", place,
                            word.key, elided(word.value, 40)));
    }
}

} // namespace rafter
