#include "core/advice/recommendation.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

using Action = Recommendation::Action;

// One recipe is easier to make and to load, so mixing them must be worth it.
double handicappedCost(const Choice& choice) {
    return choice.meanCost() * (choice.recipe() ? 1 : gainThreshold);
}

Recommendation recommend(const DeviceAdvice& advice, std::vector<Choice> choices) {
    const Choice baseline = choices.front();
    const Choice smallest = std::ranges::min(choices, {}, &Choice::largestBytes);
    std::erase_if(choices, [](const Choice& choice) { return !choice.fits(); });
    if (choices.empty())
        return {&advice, Action::Split, smallest};
    std::ranges::stable_sort(choices, {}, handicappedCost);
    for (const Choice& choice : choices) {
        if (choice.meanCost() * gainThreshold < 1 && choice.has(Verdict::Faster))
            return {&advice, Action::Quantize, choice};
    }
    if (!baseline.fits())
        return {&advice, Action::QuantizeToFit, choices.front()};
    if (choices.front().meanCost() * gainThreshold < 1)
        return {&advice, Action::Measure, choices.front()};
    return {&advice, Action::Stay, baseline};
}

} // namespace

bool Choice::fits() const {
    return std::ranges::all_of(totals,
                               [](const RecipeTotal* total) { return total->fits.value_or(true); });
}

double Choice::largestBytes() const {
    double bytes = 0;
    for (const RecipeTotal* total : totals)
        bytes = std::max(bytes, total->weightBytes ? *total->weightBytes + total->cacheBytes : 0);
    return bytes;
}

double Choice::meanSeconds(double RecipeTotal::* seconds) const {
    double sum = 0;
    for (const RecipeTotal* total : totals)
        sum += std::log(total->*seconds);
    return std::exp(sum / static_cast<double>(totals.size()));
}

double Choice::meanCost() const {
    double sum = 0;
    for (const RecipeTotal* total : totals)
        sum += 1 / total->speedup.value;
    return sum / static_cast<double>(totals.size());
}

bool Choice::has(Verdict verdict) const {
    return std::ranges::any_of(
        totals, [&](const RecipeTotal* total) { return total->speedup.verdict == verdict; });
}

std::vector<Choice> choicesOf(const DeviceAdvice& advice) {
    std::vector<Choice> choices;
    for (const RecipeTotal& total : advice.totals) {
        const auto known = std::ranges::find(choices, total.recipe, &Choice::recipe);
        (known == choices.end() ? choices.emplace_back() : *known).totals.push_back(&total);
    }
    return choices;
}

std::vector<Recommendation> recommendationsOf(const Advice& advice) {
    std::vector<Recommendation> all;
    for (const DeviceAdvice& device : advice.devices) {
        if (!device.totals.empty())
            all.push_back(recommend(device, choicesOf(device)));
    }
    std::ranges::stable_sort(all, {}, [](const Recommendation& one) {
        const bool splits = one.action == Action::Split;
        return std::pair(splits,
                         splits ? -one.advice->device->memoryBytes : one.choice.meanSeconds());
    });
    return all;
}

} // namespace rafter
