#include "core/io/read/hugging_face/model_words.h"

#include "core/base/text.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace rafter {
namespace {

std::vector<std::int64_t> givenOr(const std::vector<std::int64_t>& given, std::int64_t fallback) {
    return given.empty() ? std::vector{fallback} : given;
}

} // namespace

ModelWords::ModelWords(std::vector<Word>& words)
    : m_tokens(takeSizes(words, "tokens")), m_devices(takeSizes(words, "tp")),
      m_contexts(takeSizes(words, "context")), m_batches(takeSizes(words, "batch")),
      m_encoderTokens(takeSizes(words, "encoder_tokens")),
      m_imagePixels(takeSizes(words, "image_size")) {
    const Names own = {"tokens", "tp", "context", "batch", "encoder_tokens", "image_size"};
    for (const Word& word : words) {
        if (word.key == "m")
            throw WordError("m", "A model's rows come from tokens=, not from m=.");
        if (word.key == "size")
            throw WordError("size", "A model's input comes from image_size=, encoder_tokens= or "
                                    "tokens=, not from size=.");
        if (std::ranges::count(vocabulary(), word.key, &WordInfo::key) == 0 &&
            !didYouMean(word.key, own).empty())
            throw WordError(word.key, fmt::format("A model has no word '{}'.{}",
                                                  elided(word.key, 40), didYouMean(word.key, own)));
    }
    constexpr double mostSteps = 10'000;
    double steps = 1;
    for (const auto* values :
         {&m_tokens, &m_devices, &m_contexts, &m_batches, &m_encoderTokens, &m_imagePixels})
        steps *= static_cast<double>(std::max<std::size_t>(values->size(), 1));
    if (steps > mostSteps)
        throw WordError("tokens", "The lists of tokens, tp, context, batch and the input's size "
                                  "give more than 10,000 combinations, which is the limit.");
}

std::vector<LayoutWords> ModelWords::layouts() const {
    std::vector<LayoutWords> layouts;
    for (const std::int64_t devices : givenOr(m_devices, 1)) {
        for (const std::int64_t encoderTokens : givenOr(m_encoderTokens, 0)) {
            for (const std::int64_t pixels : givenOr(m_imagePixels, 0))
                layouts.push_back({devices, encoderTokens, pixels});
        }
    }
    return layouts;
}

std::vector<ConfigStep> ModelWords::stepsOf(const LayoutWords& words, const ModelLayout& layout,
                                            Names& notes) const {
    requireInputWordsApply(layout);
    const std::vector<std::int64_t> tokenCounts = tokensOf(layout, notes);
    if (!m_contexts.empty())
        addOnce(notes, "Attention is listed as two plain products, with no saving for a causal "
                       "mask. A fused kernel never writes the scores, and so moves fewer bytes.");
    if (!m_contexts.empty() && !layout.inputWord.empty())
        addOnce(notes, fmt::format("Attention over the {} sees all of its tokens, whatever "
                                   "context= says.",
                                   layout.inputWord == "image_size" ? "image" : "encoder's input"));
    std::vector<ConfigStep> steps;
    for (const std::int64_t context : givenOr(m_contexts, 0)) {
        for (const std::int64_t batch : givenOr(m_batches, 1)) {
            for (const std::int64_t tokens : tokenCounts) {
                steps.push_back({words, tokens, batch, context});
                steps.back().setting = settingOf(steps.back());
            }
        }
    }
    return steps;
}

void ModelWords::requireInputWordsApply(const ModelLayout& layout) const {
    if (!m_encoderTokens.empty() && layout.inputWord != "encoder_tokens")
        throw WordError("encoder_tokens",
                        "encoder_tokens= is for a model that has both an encoder "
                        "and a decoder, such as T5 or Whisper. This one does not.");
    if (!m_imagePixels.empty() && layout.inputWord != "image_size")
        throw WordError("image_size", "image_size= is for a vision model such as ViT. The layers "
                                      "listed for this one take no image.");
}

std::vector<std::int64_t> ModelWords::tokensOf(const ModelLayout& layout, Names& notes) const {
    if (!layout.takesTokens) {
        if (!m_tokens.empty() && m_tokens != std::vector{layout.defaultTokens})
            addOnce(notes, fmt::format("tokens= is ignored, because {}= decides this model's "
                                       "tokens. For more rows, add batch=N.",
                                       layout.inputWord));
        return {layout.defaultTokens};
    }
    if (m_tokens.empty())
        addOnce(notes, fmt::format("The layers are for tokens={0}. For decode and prefill side by "
                                   "side, add tokens=1,{1}.",
                                   layout.defaultTokens,
                                   layout.inputWord.empty() ? 2048 : layout.defaultTokens));
    return givenOr(m_tokens, layout.defaultTokens);
}

std::string ModelWords::settingOf(const ConfigStep& step) const {
    Names parts;
    for (const auto& [key, values, value] :
         {std::tuple("tp", &m_devices, step.layout.devices),
          {"encoder_tokens", &m_encoderTokens, step.layout.encoderTokens},
          {"image_size", &m_imagePixels, step.layout.imagePixels},
          {"context", &m_contexts, step.context},
          {"batch", &m_batches, step.sequences}}) {
        if (values->size() > 1)
            parts.push_back(fmt::format("{}={}", key, value));
    }
    return joinText(parts, " ");
}

} // namespace rafter
