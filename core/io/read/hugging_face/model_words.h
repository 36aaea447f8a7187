#pragma once

#include "core/io/read/hugging_face/model_layout.h"

// The words that a config takes for itself, and the steps that their lists give.
namespace rafter {

// One step of `sequences` sequences, each with `tokens` new tokens.
struct ConfigStep {
    LayoutWords layout;
    std::int64_t tokens = 1;
    std::int64_t sequences = 1;
    std::int64_t context = 0; // 0 leaves attention's products out
    std::string setting;      // the words, other than tokens, that list several values
};

class ModelWords {
public:
    // Removes the model's own words from `words`. Throws WordError for a bad or misspelt one.
    explicit ModelWords(std::vector<Word>& words);

    std::vector<LayoutWords> layouts() const;

    // Notes what it assumed. Throws WordError for a word that this model does not have.
    std::vector<ConfigStep> stepsOf(const LayoutWords& words, const ModelLayout& layout,
                                    Names& notes) const;

private:
    void requireInputWordsApply(const ModelLayout& layout) const;
    std::vector<std::int64_t> tokensOf(const ModelLayout& layout, Names& notes) const;
    std::string settingOf(const ConfigStep& step) const;

    // Each is empty if its word was not given.
    std::vector<std::int64_t> m_tokens, m_devices, m_contexts, m_batches, m_encoderTokens,
        m_imagePixels;
};

} // namespace rafter
