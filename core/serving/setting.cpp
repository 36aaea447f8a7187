#include "core/serving/setting.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/operation.h"
#include "core/workload/word_values.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

constexpr double mostSettings = 100'000;

std::int64_t sizeUpTo(std::int64_t most, std::string_view text) {
    const std::int64_t size = readInteger(text);
    if (size < 1 || size > most)
        throw InputError(fmt::format("it must be from 1 to {}.", formatCount(most)));
    return size;
}

void readWord(const WordInfo& word, const std::string& text, ServingSetting& setting) {
    constexpr std::int64_t mostTokens = 1 << 24;
    constexpr std::int64_t mostDevices = 1024;
    if (word.key == "input")
        setting.inputTokens = sizeUpTo(mostTokens, text);
    else if (word.key == "output")
        setting.outputTokens = sizeUpTo(mostTokens, text);
    else if (word.key == "batch")
        setting.batch = sizeUpTo(1 << 16, text);
    else if (word.key == "tp")
        setting.devices = sizeUpTo(mostDevices, text);
    else if (word.key == "ep")
        setting.expertSplit = sizeUpTo(mostDevices, text);
    else if (word.key == "kv")
        setting.hasFp8Cache = word.choices[readChoice(text, word.choices)] == "fp8";
    else if (word.key == "scope")
        setting.scope = static_cast<Scope>(readChoice(text, word.choices));
    else {
        Workload holder{.recipe = setting.recipe};
        holder.rules().word(word.key).read(holder, text);
        setting.recipe = holder.recipe;
    }
}

struct ListedWord {
    const WordInfo* info = nullptr;
    Names values;
    std::size_t period = 1; // settings from one of its values to the next
};

std::vector<ListedWord> listedWords(const std::vector<Word>& words) {
    requireDistinctKeys(words);
    Names keys;
    for (const WordInfo& info : servingWords())
        keys.push_back(info.key);
    std::vector<ListedWord> listed;
    for (const Word& word : words) {
        const auto info = std::ranges::find(servingWords(), word.key, &WordInfo::key);
        if (info == servingWords().end())
            throw WordError(word.key, fmt::format("serving has no word '{}'.{} Its words are {}.",
                                                  elided(word.key, 40), didYouMean(word.key, keys),
                                                  joinText(keys, ", ")));
        listed.push_back({&*info, expandValues(word)});
    }
    return listed;
}

} // namespace

const std::vector<WordInfo>& servingWords() {
    static const std::vector<WordInfo> words = {
        {"input", "tokens of a request's prompt", "1024"},
        {"output", "tokens generated for a request", "256"},
        {"batch", "requests in flight", "1"},
        {"tp", "the total number of devices that share the model", "1"},
        {"ep", "expert parallelism: the factor of tp over which whole experts are divided", "1"},
        {"recipe", "the weights' recipe; by default the checkpoint's, else the device's baseline"},
        {"kv", "the KV cache's type", "bf16", false, {"bf16", "fp8"}},
        {"scope", "the layers that take the recipe", "all", false, enumNames<Scope>},
        rulesOf(Operation::Gemm).word("scale_group")};
    return words;
}

std::vector<ServingSetting> expandSettings(const std::vector<Word>& words,
                                           const CheckpointQuantization& checkpoint) {
    std::vector<ListedWord> listed = listedWords(words);
    double count = 1;
    for (auto word = listed.rbegin(); word != listed.rend(); ++word) {
        word->period = static_cast<std::size_t>(count);
        count *= static_cast<double>(word->values.size());
        if (count > mostSettings)
            throw InputError(
                "The words give more than 100,000 settings. Narrow a range or a list.");
    }
    // In the order of servingWords(), since scale_group changes the recipe that was read before it.
    std::ranges::sort(listed, {}, &ListedWord::info);
    const ServingSetting defaults = findWord(words, "recipe")
                                        ? ServingSetting{}
                                        : ServingSetting{.recipe = checkpoint.recipe,
                                                         .scope = checkpoint.scope,
                                                         .hasFp8Cache = checkpoint.hasFp8Cache};
    std::vector<ServingSetting> settings(static_cast<std::size_t>(count), defaults);
    for (const ListedWord& word : listed) {
        for (std::size_t index = 0; index < settings.size(); ++index) {
            const std::string& value = word.values[index / word.period % word.values.size()];
            try {
                readWord(*word.info, value, settings[index]);
            } catch (const InputError& error) {
                throw WordError(word.info->key, fmt::format("In {}={}: {}", word.info->key,
                                                            elided(value, 40), error.what()));
            }
        }
    }
    return settings;
}

} // namespace rafter
