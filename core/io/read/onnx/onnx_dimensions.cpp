#include "core/io/read/onnx/onnx_dimensions.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>
#include <utility>

namespace rafter {
namespace {

// An open dimension without a name belongs to its tensor alone.
std::string symbolAt(const onnx::ValueInfoProto& info, int axis) {
    const std::string& symbol = info.type().tensor_type().shape().dim(axis).dim_param();
    return squashed(symbol).empty() ? fmt::format("{} axis{}", info.name(), axis) : symbol;
}

std::string roleOfSymbol(const std::string& symbol, int axis) {
    const std::string name = lowerCase(symbol);
    if (containsText(name, "batch"))
        return "batch";
    if (containsText(name, "past") && !containsText(name, "+"))
        return "context";
    if (containsAny(name, {"seq", "token"}) && !containsAny(name, {"+", "total"}))
        return name.starts_with("enc") || containsAny(name, {"encoder", "source", "src", "memory"})
                   ? "encoder_tokens"
                   : "tokens";
    return axis == 0 ? "batch" : squashed(name).empty() ? fmt::format("axis{}", axis) : "";
}

// A word may spell a symbol in any case, with or without its punctuation.
std::vector<std::int64_t> takeSizesOfSymbol(std::vector<Word>& words, const std::string& word,
                                            bool allowsLooseSpelling) {
    const auto loose = std::ranges::find_if(
        words, [&](const Word& given) { return squashed(given.key) == squashed(word); });
    const bool isExact = findWord(words, word) || loose == words.end() || !allowsLooseSpelling;
    return takeSizes(words, isExact ? word : std::string(loose->key));
}

} // namespace

OnnxDimensions::OnnxDimensions(const std::vector<const onnx::ValueInfoProto*>& inputs,
                               std::vector<Word>& words, Names& notes) {
    collect(inputs);
    findSums();
    takeWords(words);
    explain(notes);
}

void OnnxDimensions::collect(const std::vector<const onnx::ValueInfoProto*>& inputs) {
    constexpr std::size_t mostSymbols = 1000;
    std::set<std::string> symbols;
    std::set<std::string> taken;
    for (const onnx::ValueInfoProto* input : inputs) {
        const onnx::TensorShapeProto& shape = input->type().tensor_type().shape();
        for (int axis = 0; axis < shape.dim_size(); ++axis) {
            const std::string symbol = symbolAt(*input, axis);
            if (shape.dim(axis).dim_value() > 0 || !symbols.insert(symbol).second)
                continue;
            limit::require(symbols.size(), mostSymbols, "symbolic dimensions", "The model");
            std::string word = wordOfOnnxName(symbol);
            for (int copy = 2; !taken.insert(word).second; ++copy)
                word = fmt::format("{}_{}", wordOfOnnxName(symbol), copy);
            m_dimensions.push_back(
                {symbol, input->name(), word, roleOfSymbol(shape.dim(axis).dim_param(), axis)});
        }
    }
}

// Exporters name a mask's length "past_sequence_length + 1" or "total_sequence_length".
void OnnxDimensions::findSums() {
    const auto symbolsIn = [&](const char* role) {
        Names symbols;
        for (const Dimension& dimension : m_dimensions)
            addOnce(symbols, dimension.role == role ? dimension.symbol : "");
        return symbols;
    };
    const Names past = symbolsIn("context");
    const Names present = symbolsIn("tokens");
    const auto isKnownTerm = [&](const std::string& term) {
        const std::optional<std::int64_t> number = parseInteger(term);
        return number ? *number >= 0 && *number < 1 << 30
                      : std::ranges::count(m_dimensions, term, &Dimension::symbol) > 0;
    };
    for (Dimension& dimension : m_dimensions) {
        Names terms;
        for (const std::string_view term : splitText(dimension.symbol, '+'))
            terms.emplace_back(trimmed(term));
        constexpr std::size_t mostTerms = 8;
        if (terms.size() > 1 && terms.size() <= mostTerms &&
            std::ranges::all_of(terms, isKnownTerm))
            dimension.terms = terms;
        else if (dimension.word.starts_with("total_seq") && past.size() == 1 && present.size() == 1)
            dimension.terms = {past[0], present[0]};
        if (!dimension.terms.empty())
            dimension.role.clear();
    }
}

bool OnnxDimensions::isAloneInRole(const Dimension& dimension) const {
    return !dimension.role.empty() &&
           std::ranges::count(m_dimensions, dimension.role, &Dimension::role) == 1;
}

bool OnnxDimensions::hasBatch() const {
    return std::ranges::count(m_dimensions, "batch", &Dimension::role) > 0;
}

void OnnxDimensions::takeWords(std::vector<Word>& words) {
    // The one sequence of an exported encoder is also its `tokens`.
    if (std::ranges::count(m_dimensions, "tokens", &Dimension::role) == 0 &&
        !findWord(words, "encoder_tokens")) {
        for (Dimension& dimension : m_dimensions)
            dimension.role = dimension.role == "encoder_tokens" ? "tokens" : dimension.role;
    }
    for (const Dimension& dimension : m_dimensions) {
        if (auto sizes = takeSizes(words, dimension.role); !sizes.empty())
            m_sizes[dimension.role] = std::move(sizes);
    }
    for (Dimension& dimension : m_dimensions) {
        const bool isDistinct = std::ranges::none_of(m_dimensions, [&](const Dimension& other) {
            return &other != &dimension && squashed(other.word) == squashed(dimension.word);
        });
        if (auto sizes = takeSizesOfSymbol(words, dimension.word, isDistinct); !sizes.empty()) {
            dimension.sizedBy = isAloneInRole(dimension) ? dimension.role : dimension.word;
            m_sizes[dimension.sizedBy] = std::move(sizes);
        } else if (m_sizes.contains(dimension.role)) {
            dimension.sizedBy = dimension.role;
        }
    }
}

void OnnxDimensions::explain(Names& notes) {
    std::map<std::string, Names> wordsSizedBy;
    for (Dimension& dimension : m_dimensions) {
        if (dimension.sizedBy.empty() && dimension.role == "batch") {
            m_sizes[dimension.sizedBy = "batch"] = {1};
            addOnce(notes, "The model's batch is symbolic, and the layers are for batch=1. Add "
                           "batch=N for another.");
        }
        if (!dimension.sizedBy.empty())
            wordsSizedBy[dimension.sizedBy].push_back(elided(dimension.word, 60));
        else if (dimension.terms.empty())
            notes.push_back(fmt::format(
                "The input '{}' has the symbolic dimension '{}'. Give its size with {}=N{}.",
                elided(dimension.input, 60), elided(dimension.symbol, 60),
                elided(dimension.word, 60),
                dimension.role.empty() || dimension.role == dimension.word
                    ? ""
                    : fmt::format(" or {}=N", dimension.role)));
    }
    std::erase_if(m_sizes, [&](const auto& entry) { return !wordsSizedBy.contains(entry.first); });
    for (const auto& [word, sized] : wordsSizedBy) {
        if (sized.size() > 1)
            notes.push_back(fmt::format(
                "{}= gives one size to the distinct dimensions {}. To set one apart, add it by "
                "name, as in {}=N.",
                word, elided(joinText(sized, ", "), 200), sized.back()));
    }
}

std::vector<OnnxBinding> OnnxDimensions::bindings(const std::string& sourceName) const {
    std::vector<OnnxBinding> bindings(1);
    for (const auto& [word, sizes] : m_sizes) {
        limit::require(bindings.size() * sizes.size(), 1000, "combinations of input sizes",
                       sourceName);
        for (const OnnxBinding& partial : std::exchange(bindings, {})) {
            for (const std::int64_t size : sizes) {
                OnnxBinding& binding = bindings.emplace_back(partial);
                if (sizes.size() > 1)
                    binding.setting.push_back(fmt::format("{}={}", word, size));
                for (const Dimension& dimension : m_dimensions) {
                    if (dimension.sizedBy == word)
                        binding.sizeOfSymbol[dimension.symbol] = size;
                }
            }
        }
    }
    for (OnnxBinding& binding : bindings) {
        const auto given = binding.sizeOfSymbol;
        for (const Dimension& dimension : m_dimensions) {
            std::int64_t sum = dimension.terms.empty() ? -1 : 0;
            for (const std::string& term : dimension.terms) {
                const std::int64_t size =
                    given.contains(term) ? given.at(term) : parseInteger(term).value_or(-1);
                sum = sum < 0 || size < 0 || size > std::int64_t{1} << 40 ? -1 : sum + size;
            }
            if (sum > 0)
                binding.sizeOfSymbol.emplace(dimension.symbol, sum);
        }
    }
    return bindings;
}

void OnnxDimensions::requireKnown(const std::vector<Word>& words) const {
    Names own;
    for (const Dimension& dimension : m_dimensions)
        own.push_back(dimension.word);
    for (const Word& word : words) {
        if (hasWord(Operation::Gemm, word.key) || hasWord(Operation::Conv, word.key))
            continue;
        Names candidates = own;
        for (const WordInfo& info : wordsOf(Operation::Gemm))
            candidates.emplace_back(info.key);
        throw WordError(word.key,
                        fmt::format("The model has no word '{}'.{} {}", elided(word.key, 40),
                                    didYouMean(word.key, candidates),
                                    own.empty() ? "It has no symbolic dimensions."
                                                : fmt::format("Its symbolic dimensions are {}.",
                                                              elided(joinText(own, ", "), 300))));
    }
}

std::string wordOfOnnxName(const std::string& name) {
    std::string word = slugOf(name);
    std::ranges::replace(word, '-', '_');
    return word;
}

OnnxValue declaredValue(const onnx::ValueInfoProto& info, const OnnxBinding& binding) {
    const onnx::TypeProto::Tensor& type = info.type().tensor_type();
    OnnxDims dims;
    for (int axis = 0; axis < type.shape().dim_size(); ++axis) {
        const std::int64_t fixed = type.shape().dim(axis).dim_value();
        const auto bound = binding.sizeOfSymbol.find(symbolAt(info, axis));
        dims.push_back(fixed > 0                             ? fixed
                       : bound != binding.sizeOfSymbol.end() ? bound->second
                                                             : -1);
    }
    return {type.elem_type(),
            type.has_shape() && onnxElementCount(dims) ? std::optional(dims) : std::nullopt};
}

} // namespace rafter
