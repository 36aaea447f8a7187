#include "core/io/read/table/time_headings.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/number_text.h"

#include <algorithm>

namespace rafter {
namespace {

constexpr std::string_view timeWords = "time latency duration runtime elapsed";
constexpr std::string_view callWords = "call iter iteration it launch";

// "KernelTime (µs)" gives kernel, time and µs.
std::vector<std::string> wordsOfHeading(std::string_view heading) {
    std::vector<std::string> words(1);
    char previous = ' ';
    for (const char letter : heading) {
        const bool parts = containsText(" _-.,:/()[]{}\n\t", {&letter, 1});
        const bool humps = letter >= 'A' && letter <= 'Z' && previous >= 'a' && previous <= 'z' &&
                           words.back().size() > 2;
        if (parts || humps)
            words.emplace_back();
        if (!parts)
            words.back() += letter;
        previous = letter;
    }
    std::erase(words, "");
    return words;
}

bool isNoTimeOfACall(const std::string& word) {
    const bool isQuantile = (word.starts_with('p') || word.starts_with('q')) && word.size() <= 3 &&
                            parseInteger(std::string_view(word).substr(1)) && word != "p50";
    return isQuantile ||
           isListed(word, "max std stddev stdev var variance iqr mad sem ci err error p999 total "
                          "sum warmup bound estimate estimated predicted expected roofline ideal "
                          "start end stamp date compile tflop tflops gflops gb speedup ratio "
                          "modelled modeled theoretical simulated projected analytic analytical "
                          "pred est sol roof peak");
}

// "GB/s" is a rate, but "time/s" is a time in seconds.
bool isRateHeading(std::string_view heading) {
    const std::string lower = lowerCase(heading);
    const std::size_t slash = lower.find("/s");
    if (slash == std::string::npos)
        return false;
    const Names before = wordsOfHeading(lower.substr(0, slash));
    return before.empty() || !isListed(before.back(), timeWords) ||
           !secondsPerUnit(std::string_view(lower).substr(slash + 1));
}

// Removes the unit of a rate from the heading, and returns its FLOPs a second. "GFLOPS" and
// "TFLOPs" alone are not enough, since lists of layers give their work under those headings.
std::optional<double> takeRateUnit(std::string& heading) {
    const std::string lower = lowerCase(heading);
    const bool isTera = containsAny(lower, {"tflop/s", "tflops/s"}) ||
                        (containsText(lower, "tflops") && !containsText(heading, "TFLOPs"));
    if (!isTera && !containsAny(lower, {"gflop/s", "gflops/s"}))
        return std::nullopt;
    for (const std::string_view ending : {"s/sec", "/sec", "s/s", "/s", "s"}) {
        const std::string unit = (isTera ? "tflop" : "gflop") + std::string(ending);
        if (const std::size_t at = lowerCase(heading).find(unit); at != std::string::npos)
            heading.replace(at, unit.size(), " ");
    }
    return isTera ? 1e12 : 1e9;
}

// Removes the longest run of words to which `meaningOf` gives a meaning, and returns that.
std::string takeMeaning(Names& words, std::string (*meaningOf)(const std::string&)) {
    constexpr std::ptrdiff_t longest = 3;
    for (std::ptrdiff_t length = std::min(longest, std::ssize(words)); length > 0; --length) {
        for (auto first = words.begin(); words.end() - first >= length; ++first) {
            std::string meaning = meaningOf(joinText(Names(first, first + length), "_"));
            if (!meaning.empty()) {
                words.erase(first, first + length);
                return meaning;
            }
        }
    }
    return {};
}

// "NVFP4Groupwise" gives NVFP4 and Groupwise, where the first part is a recipe.
Names withRecipesApart(const Names& words) {
    Names parts;
    for (const std::string& word : words) {
        std::size_t length = word.size();
        const auto endsRecipe = [&] {
            return hasDigit(word.substr(length - 1, 1)) && !hasDigit(word.substr(length, 1)) &&
                   !recipeWords(word.substr(0, length)).empty();
        };
        while (length > 0 && !endsRecipe())
            --length;
        if (length > 0)
            parts.push_back(word.substr(0, length));
        if (length < word.size())
            parts.push_back(word.substr(length));
    }
    return parts;
}

// Without a digit, a word such as "double" is more likely part of a kernel's name.
std::string recipeInHeading(const std::string& text) {
    return hasDigit(text) && !recipeWords(text).empty() ? text : "";
}

std::string passInHeading(const std::string& text) {
    if (isListed(squashed(text), "train fwdbwd forwardbackward"))
        return nameOf(Pass::Training);
    const std::optional<Pass> pass = fromName<Pass>(lowerCase(passName(text)));
    return pass ? nameOf(*pass) : "";
}

} // namespace

std::optional<TimeMatch> matchTimeHeading(std::string_view fullHeading) {
    using enum TimeStatistic;
    std::string heading(fullHeading);
    TimeMatch match;
    match.column.flopsPerUnit = takeRateUnit(heading);
    if (containsText(heading, "=") || isRateHeading(heading))
        return std::nullopt;
    bool isTime = match.column.flopsPerUnit.has_value();
    bool afterPer = false;
    bool isPerCall = false;
    Names others;
    for (const std::string& word : wordsOfHeading(heading)) {
        const std::string lower = lowerCase(word);
        if (isNoTimeOfACall(lower) || (afterPer && !isListed(lower, callWords)))
            return std::nullopt;
        afterPer = lower == "per";
        if (const std::optional<double> seconds = secondsPerUnit(lower))
            match.column.secondsPerUnit = seconds;
        else if (isListed(lower, timeWords))
            isTime = true;
        else if (isListed(lower, "median med p50 mean avg average min best"))
            match.statistic = isListed(lower, "median med p50") ? Median
                              : isListed(lower, "min best")     ? Least
                                                                : Mean;
        else if (isListed(lower, callWords) && (isTime || match.column.secondsPerUnit))
            isPerCall = true;
        else if (!isListed(lower, "per gpu cuda kernel device measured exec execution run in t "
                                  "achieved throughput"))
            others.push_back(word);
    }
    // A bare "median" needs a unit from elsewhere; a name such as "bf16_mean" says too little.
    if (!isTime && !match.column.secondsPerUnit && (!others.empty() || match.statistic == Unnamed))
        return std::nullopt;
    if (isPerCall && match.statistic == Unnamed)
        match.statistic = Mean;
    if (match.column.flopsPerUnit && (match.statistic == Least || containsText(heading, "%")))
        return std::nullopt;
    if (match.column.flopsPerUnit)
        match.statistic = FromRate;
    match.column.recipe = takeMeaning(others, recipeInHeading);
    if (Names apart = withRecipesApart(others); match.column.recipe.empty()) {
        match.column.recipe = takeMeaning(apart, recipeInHeading);
        if (!match.column.recipe.empty())
            others = std::move(apart);
    }
    match.column.pass = takeMeaning(others, passInHeading);
    match.isBackward =
        match.column.pass.empty() && std::ranges::any_of(others, [](const std::string& word) {
            return isListed(lowerCase(word), "bwd backward");
        });
    match.column.provider = joinText(others, " ");
    return match;
}

} // namespace rafter
