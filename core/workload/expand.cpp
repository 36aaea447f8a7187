#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/operation.h"
#include "core/workload/word_values.h"

#include <fmt/format.h>

#include <algorithm>

// From words to workloads.
namespace rafter {
namespace {

struct SweptWord {
    const WordRule* rule = nullptr;
    std::vector<std::string> values;
};

// The words of one line, each with its values, in the order given.
struct Sweep {
    Operation op = Operation::Gemm;
    std::vector<SweptWord> sweptWords;

    double size() const {
        double product = 1;
        for (const SweptWord& swept : sweptWords)
            product *= static_cast<double>(swept.values.size());
        return product;
    }
    bool has(const WordRule* rule) const {
        return std::ranges::find(sweptWords, rule, &SweptWord::rule) != sweptWords.end();
    }
};

void requireWithinLimit(double workloads) {
    if (workloads > maxWorkloads)
        throw InputError(
            fmt::format("The sweep has {} workloads, past the limit of a million ({}). "
                        "Narrow a range or a list.",
                        formatCount(workloads), formatCount(maxWorkloads)));
}

// One number stands for every axis.
Names sizesWithAxes(const Word& word, int axes) {
    Names sizes = expandValues(word);
    if (axes > 1 && std::ranges::count(word.value, ',') == axes - 1 &&
        word.value.find_first_not_of("0123456789,") == std::string::npos)
        throw WordError("size", fmt::format("size={} could be one input or {}. For one, write {}.",
                                            word.value, axes, joinText(sizes, "x")));
    for (std::string& size : sizes) {
        if (parseInteger(size))
            size = joinText(Names(axes, size), "x");
        else if (std::ranges::count(lowerCase(size), 'x') != axes - 1)
            throw WordError("size", fmt::format("conv{0}d takes a size of {1}, not {2}.", axes,
                                                countOf(axes, "extent"), elided(size, 40)));
    }
    return sizes;
}

Sweep sweepOf(const WordLine& line) {
    if (!line.op)
        throw InputError("Name an operation first (" + joinText(namesOf(Operation{}), ", ") +
                         "), as in: gemm m=4096 n=4096 k=4096");
    Sweep sweep{*line.op};
    for (const Word& word : line.words) {
        const bool followsAxes = word.key == "size" && line.convAxes > 0;
        sweep.sweptWords.push_back(
            {&rulesOf(sweep.op).word(word.key),
             followsAxes ? sizesWithAxes(word, line.convAxes) : expandValues(word)});
    }
    requireDistinctKeys(line.words);
    return sweep;
}

void requireComplete(const Sweep& sweep) {
    for (const WordRule& rule : wordsOf(sweep.op)) {
        if (rule.required && !sweep.has(&rule))
            throw WordError(rule.key, fmt::format("{} needs the word {}= ({}).", nameOf(sweep.op),
                                                  rule.key, rule.help));
    }
}

void appendWorkloads(const Sweep& sweep, std::vector<Workload>& workloads) {
    requireComplete(sweep);
    const std::vector<SweptWord>& sweptWords = sweep.sweptWords;
    std::vector<std::size_t> readingOrder(sweptWords.size());
    for (std::size_t index = 0; index < sweptWords.size(); ++index)
        readingOrder[index] = index;
    std::ranges::sort(readingOrder, {}, [&](std::size_t index) { return sweptWords[index].rule; });

    std::vector<std::size_t> chosen(sweptWords.size());
    for (auto remaining = static_cast<std::size_t>(sweep.size()); remaining > 0; --remaining) {
        Workload& workload = workloads.emplace_back();
        workload.shape = rulesOf(sweep.op).emptyShape;
        for (const std::size_t index : readingOrder) {
            const WordRule& rule = *sweptWords[index].rule;
            const std::string& value = sweptWords[index].values[chosen[index]];
            try {
                rule.read(workload, value);
            } catch (const InputError& error) {
                throw WordError(rule.key, fmt::format("In {}={}: {}", rule.key, elided(value, 60),
                                                      error.what()));
            }
        }
        dropWordsWithoutEffect(workload);
        validate(workload);
        for (std::size_t index = chosen.size(); index-- > 0;) {
            if (++chosen[index] < sweptWords[index].values.size())
                break;
            chosen[index] = 0;
        }
    }
}

Word imagesAsRows(const Word& batch, std::int64_t rowsPerImage) {
    std::vector<std::string> rows = expandValues(batch);
    for (std::string& value : rows) {
        std::int64_t product = 0;
        if (__builtin_mul_overflow(readInteger(value), rowsPerImage, &product))
            throw WordError("batch", "batch=" + value + " is too large.");
        value = std::to_string(product);
    }
    return {"m", joinText(rows, ",")};
}

WordLine overridden(const SourceRow& row, const std::vector<Word>& overrides) {
    WordLine line = row.line;
    for (const Word& given : overrides) {
        if (!line.op || !hasWord(*line.op, given.key))
            continue;
        Word word = given.key == "batch" && row.rowsPerImage > 0
                        ? imagesAsRows(given, row.rowsPerImage)
                        : given;
        // Among other rows, a quantized recipe is meant for those with weights.
        if (word.key == "recipe" && line.op == Operation::Attention) {
            Names names = expandValues(word);
            std::erase_if(names, [](const auto& name) { return recipeNamed(name).isQuantized(); });
            if (names.empty())
                continue;
            word.value = joinText(names, ",");
        }
        std::erase_if(line.words, [&](const Word& own) { return own.key == word.key; });
        line.words.push_back(word);
    }
    return line;
}

void requireEachApplies(const std::vector<SourceRow>& rows, const std::vector<Word>& overrides) {
    for (const Word& word : overrides) {
        const bool applies = std::ranges::any_of(rows, [&](const SourceRow& row) {
            return !row.line.op || hasWord(*row.line.op, word.key);
        });
        if (!applies && !rows.empty())
            rulesOf(rows.front().line.op.value()).word(word.key); // throws, with the nearest word
    }
}

template <typename Action>
void atPlace(const SourceRow& row, Action action) {
    try {
        action();
    } catch (const InputError& error) {
        if (row.place.empty())
            throw;
        throw InputError(row.place + ": " + error.what());
    }
}

} // namespace

void requireDistinctKeys(const std::vector<Word>& words) {
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (std::ranges::find(words.begin(), word, word->key, &Word::key) != word)
            throw WordError(word->key,
                            fmt::format("{0} is given twice. For several values, write {0}=a,b.",
                                        elided(word->key, 40)));
    }
}

std::vector<Workload> expandWords(const WordLine& line) {
    const Sweep sweep = sweepOf(line);
    requireWithinLimit(sweep.size());
    std::vector<Workload> workloads;
    workloads.reserve(static_cast<std::size_t>(sweep.size()));
    appendWorkloads(sweep, workloads);
    return workloads;
}

std::vector<Workload> parseWorkloads(std::string_view text) {
    return expandWords(splitWords(text));
}

Workload parseWorkload(std::string_view text) {
    const Sweep sweep = sweepOf(splitWords(text));
    if (sweep.size() != 1)
        throw InputError(fmt::format("Expected one workload, but '{}' is a sweep of {}.",
                                     elided(text, 80), formatCount(sweep.size())));
    std::vector<Workload> workloads;
    appendWorkloads(sweep, workloads);
    return std::move(workloads.front());
}

std::vector<Workload> expandRows(const std::vector<SourceRow>& rows,
                                 const std::vector<Word>& overrides) {
    requireDistinctKeys(overrides);
    requireEachApplies(rows, overrides);
    // Counted first, so that too large a sweep is refused before any of it is built.
    double total = 0;
    for (const SourceRow& row : rows) {
        atPlace(row, [&] { total += sweepOf(overridden(row, overrides)).size(); });
        requireWithinLimit(total);
    }
    std::vector<Workload> workloads;
    workloads.reserve(static_cast<std::size_t>(total));
    for (const SourceRow& row : rows)
        atPlace(row, [&] { appendWorkloads(sweepOf(overridden(row, overrides)), workloads); });
    return workloads;
}

} // namespace rafter
