#pragma once

#include "core/advice/advice.h"

// The one thing to do on a device, and the one device to do it on.

namespace rafter {

// A recipe's totals in every step.
struct Choice {
    std::vector<const RecipeTotal*> totals;

    const std::optional<Recipe>& recipe() const { return totals.front()->recipe; }
    bool fits() const;
    double largestBytes() const; // weights and KV cache; 0 if unknown
    // Geometric means over the steps, so that each counts alike.
    double meanSeconds(double RecipeTotal::* seconds = &RecipeTotal::seconds) const;
    // Of the time over the baseline's.
    double meanCost() const;
    bool has(Verdict verdict) const;
};

// The baseline first, and "best per layer" last. Empty without totals.
std::vector<Choice> choicesOf(const DeviceAdvice& advice);

struct Recommendation {
    enum class Action { Quantize, QuantizeToFit, Measure, Stay, Split };
    const DeviceAdvice* advice = nullptr;
    Action action = Action::Stay;
    Choice choice; // the baseline for Stay, and the smallest for Split
};

// One for each device that has totals, the quickest that fits first.
std::vector<Recommendation> recommendationsOf(const Advice& advice);

} // namespace rafter
