#pragma once

#include "core/advice/advice.h"

// Picks one action for each device, and ranks the devices.

namespace rafter {

// A recipe's totals in every step.
struct Choice {
    std::vector<const RecipeTotal*> totals;

    const std::optional<Recipe>& recipe() const { return totals.front()->recipe; }
    bool fits() const;
    double largestBytes() const; // weights and KV cache; 0 if unknown
    // Geometric means over the steps, so that each counts alike.
    double meanSeconds(double RecipeTotal::* seconds = &RecipeTotal::seconds) const;
    // The arithmetic mean over the steps of the time relative to the baseline's.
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
