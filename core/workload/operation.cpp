#include "core/workload/operation.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/workload/word_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace rafter {
namespace {

template <typename... Shapes>
auto rulesOfEach(const std::variant<Shapes...>&) {
    return std::array{&Shapes::rules()...};
}

std::vector<WordRule> withSharedWords(std::vector<WordRule> words, std::string_view wanted,
                                      const Shape& shape) {
    for (const WordRule& shared : sharedWordRules()) {
        if (isListed(shared.key, wanted) || isListed(shared.key, universalWords))
            words.push_back(shared);
    }
    for (WordRule& word : words) {
        if (!word.required && word.defaultValue.empty())
            word.defaultValue = word.write({shape});
    }
    return words;
}

} // namespace

OperationRules::OperationRules(std::string opName, OperationKind opKind, const Shape& shape,
                               std::vector<WordRule> ownWords, std::string_view sharedWords,
                               std::vector<Dimension> sweepDimensions)
    : name(std::move(opName)), kind(opKind), emptyShape(shape),
      words(withSharedWords(std::move(ownWords), sharedWords, shape)),
      dimensions(std::move(sweepDimensions)) {}

const WordRule* OperationRules::findWord(std::string_view key) const {
    const auto found = std::ranges::find(words, key, &WordRule::key);
    return found == words.end() ? nullptr : &*found;
}

const WordRule& OperationRules::word(const std::string& key) const {
    if (const WordRule* found = findWord(key))
        return *found;
    Names keys(words.size());
    std::ranges::transform(words, keys.begin(), &WordRule::key);
    throw WordError(key, fmt::format("{} has no word '{}'.{} Its words are {}.", name,
                                     elided(key, 40), didYouMean(key, keys), joinText(keys, ", ")));
}

const OperationRules& rulesOf(Operation op) {
    static const auto rules = rulesOfEach(Shape{});
    return *rules.at(static_cast<std::size_t>(op));
}

std::vector<Operation> allOperations() {
    std::vector<Operation> all(std::variant_size_v<Shape>);
    for (std::size_t index = 0; index < all.size(); ++index)
        all[index] = static_cast<Operation>(index);
    return all;
}

const Names& namesOf(Operation) {
    static const Names names = [] {
        Names all;
        for (const Operation op : allOperations())
            all.push_back(rulesOf(op).name);
        return all;
    }();
    return names;
}

const std::vector<WordRule>& wordsOf(Operation op) {
    return rulesOf(op).words;
}

bool hasWord(Operation op, std::string_view key) {
    return rulesOf(op).findWord(key) != nullptr;
}

const std::vector<WordInfo>& vocabulary() {
    static const std::vector<WordInfo> infos = [] {
        std::vector<WordInfo> all;
        for (const Operation op : allOperations()) {
            for (const WordInfo& word : wordsOf(op)) {
                const auto known = std::ranges::find(all, word.key, &WordInfo::key);
                if (known == all.end())
                    all.push_back(word);
                else if (known->help != word.help)
                    known->help += fmt::format("; in {}, {}", nameOf(op), word.help);
            }
        }
        std::ranges::stable_partition(all, [](const WordInfo& word) {
            return std::ranges::count(sharedWordRules(), word.key, &WordRule::key) == 0;
        });
        return all;
    }();
    return infos;
}

} // namespace rafter
