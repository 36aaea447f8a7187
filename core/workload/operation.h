#pragma once

#include "core/workload/stages.h"
#include "core/workload/words.h"

#include <functional>

namespace rafter {

enum class OperationKind {
    Product, // multiplies activations by weights: it has a GEMM view, a baseline and a verdict
    Stream,  // passes over memory and needs no special arithmetic, so any device runs it
    Fused,   // several steps that a library runs as one: estimate/fused_kernel.h models each
    Other,
};

// A size that sweeps and payoff maps can vary.
struct Dimension {
    std::string name;
    std::string title;      // of an axis
    std::int64_t first = 1; // of the default range
    std::int64_t last = 1;
    // Sweeps use only multiples of this, so that a curve shows the trend and not the cost of odd
    // sizes.
    std::int64_t multiple = 1;
    std::function<std::int64_t(const Workload&)> get;
    std::function<void(Workload&, std::int64_t)> set;
    std::string word = name; // the word that changes with it
};

template <typename OwnShape>
Dimension memberDimension(Dimension dimension, std::int64_t OwnShape::* member) {
    dimension.get = [member](const Workload& w) { return std::get<OwnShape>(w.shape).*member; };
    dimension.set = [member](Workload& w, std::int64_t value) {
        std::get<OwnShape>(w.shape).*member = value;
    };
    return dimension;
}

// All that the rest of Rafter needs to know of an operation. Each has one file in operations/.
class OperationRules {
public:
    virtual ~OperationRules() = default;

    const std::string name;
    const OperationKind kind;
    const Shape emptyShape;
    const std::vector<WordRule> words;
    const std::vector<Dimension> dimensions; // the most informative first

    const WordRule* findWord(std::string_view key) const; // may be null
    const WordRule& word(const std::string& key) const; // throws WordError, suggesting the nearest

    // Throws WordError if the shape describes nothing that could exist, or overflows.
    virtual void validate(const Workload& workload) const = 0;
    // A short form of the shape, such as "4096×4096×4096".
    virtual std::string label(const Workload& workload) const = 0;
    // These two take a resolved workload. Stages are in the order in which they run.
    virtual std::vector<Stage> stages(const Workload& workload,
                                      const CostOptions& options) const = 0;
    // The factors of its FLOP count, as in "2 × 64 × 64 × 64". Empty if the user gave the count.
    virtual std::string flopFactors(const Workload& workload) const = 0;

protected:
    // `sharedWords` names the words of shared_words.cpp that it takes besides the universal ones.
    OperationRules(std::string opName, OperationKind opKind, const Shape& shape,
                   std::vector<WordRule> ownWords, std::string_view sharedWords,
                   std::vector<Dimension> sweepDimensions);
};

const OperationRules& rulesOf(Operation op);
std::vector<Operation> allOperations();

} // namespace rafter
