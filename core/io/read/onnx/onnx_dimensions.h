#pragma once

#include "core/io/read/onnx/onnx_values.h"
#include "core/workload/words.h"

#include <map>

namespace onnx {
class ValueInfoProto;
} // namespace onnx

namespace rafter {

// One choice of sizes for a model's symbolic dimensions.
struct OnnxBinding {
    std::map<std::string, std::int64_t> sizeOfSymbol;
    Names setting; // the words that list several sizes, each with its present one
};

// The dimensions that a model's inputs leave open, and the words that give their sizes. Each symbol
// has a word of its own. Most also have a role, such as `batch` or `tokens`, whose word sizes those
// that were not given by name.
class OnnxDimensions {
public:
    // Removes the words that it uses from `words`, and notes what it assumed or still needs.
    OnnxDimensions(const std::vector<const onnx::ValueInfoProto*>& inputs, std::vector<Word>& words,
                   Names& notes);

    bool hasBatch() const;
    std::vector<OnnxBinding> bindings(const std::string& sourceName) const;

    // Throws WordError for a word that neither a product nor a dimension has.
    void requireKnown(const std::vector<Word>& words) const;

private:
    struct Dimension {
        std::string symbol;
        std::string input; // the first that has it
        std::string word;
        std::string role;
        std::string sizedBy; // a key of m_sizes, or empty
        Names terms;         // the symbols and numbers whose sum it is, if it is one
    };

    void collect(const std::vector<const onnx::ValueInfoProto*>& inputs);
    void findSums();
    void takeWords(std::vector<Word>& words);
    void explain(Names& notes);
    bool isAloneInRole(const Dimension& dimension) const;

    std::vector<Dimension> m_dimensions;
    std::map<std::string, std::vector<std::int64_t>> m_sizes; // by word
};

// Returns a name as a word can spell it: "Seq len" becomes seq_len.
std::string wordOfOnnxName(const std::string& name);

// Returns the type and the shape that the model declares, as far as the binding gives its sizes.
OnnxValue declaredValue(const onnx::ValueInfoProto& info, const OnnxBinding& binding);

} // namespace rafter
