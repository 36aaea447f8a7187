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

    // The words in `stated` come from the file and stay. The user's words replace any others.
    Workload complete(const SourceRow& row, const std::vector<Word>& stated);

    // Adds a note for each word that rows contradicted. Throws InputError if a word fits no row.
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
