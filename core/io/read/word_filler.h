#pragma once

#include "core/workload/words.h"

#include <map>

namespace rafter {

// Completes measured rows with the user's words. A time belongs to what ran, so a word never
// changes what its row states.
class WordFiller {
public:
    explicit WordFiller(const std::vector<Word>& words); // throws InputError on a list or a range

    // The recipe that the user named, or null.
    std::optional<Recipe> recipe() const;

    // `stated` are the row's words that are facts; its others are assumptions, and give way.
    Workload complete(const SourceRow& row, const std::vector<Word>& stated);

    // Notes each word that rows contradicted. Throws InputError for one that no row has.
    void finish(std::vector<std::string>& notes) const;

private:
    struct Use {
        std::int64_t contradictions = 0;
        std::string example; // of a row's own value
    };

    const std::vector<Word>& m_words;
    std::map<std::string, Use> m_uses; // by key
    std::optional<SourceRow> m_firstRow;
};

// Throws InputError, starting with `place`, if a word lists several values.
void requireSingleValues(const std::vector<Word>& words, const std::string& place);

} // namespace rafter
