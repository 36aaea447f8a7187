#pragma once

#include "core/analysis/row.h"

#include <functional>

namespace rafter {

// The text in which plain search terms are looked up: a row's name, words, device and kernel, in
// lower case.
std::string searchedTextOf(const Row& row);

// Terms, all of which must hold. `m=1`, `m=1,16`, `m=16..64`, `m>1024` and `recipe!=bf16` compare a
// workload's word or a field of the row, as CSV names it. Any other term is text to find.
class RowSearch {
public:
    // Throws InputError for a comparison that makes no sense, such as m>big.
    explicit RowSearch(std::string_view search);

    bool isEmpty() const { return m_texts.empty() && m_comparisons.empty(); }
    // `tokens` are those of the model's step that the row is in, or 0.
    bool matches(const Row& row, std::string_view searchedText, std::int64_t tokens) const;

private:
    Names m_texts;
    std::vector<std::function<bool(const Row&, std::int64_t tokens)>> m_comparisons;
};

} // namespace rafter
