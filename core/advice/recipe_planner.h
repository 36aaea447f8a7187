#pragma once

#include "core/advice/advice.h"
#include "core/analysis/evidence.h"

#include <map>

namespace rafter {

// A candidate's index for each layer.
using Picks = std::vector<std::size_t>;

// Assigns recipes to layers in a way that one checkpoint can hold: all layers of a recipe group get
// the same recipe, in every step. A step is scored by its time relative to its baseline's, so that
// a long prefill does not outweigh decoding.
class RecipePlanner {
public:
    explicit RecipePlanner(const std::vector<LayerAdvice>& layers);

    // The baseline, and then each recipe that at least one group can use.
    const std::vector<Recipe>& recipes() const { return m_recipes; }

    // A group that cannot use the recipe stays in the baseline.
    Picks allIn(const Recipe& recipe) const;

    // Starts from the recipe that is best for the whole model. A group switches from it only to the
    // baseline or for a clear gain, and only if no step becomes slower.
    Picks bestPerLayer() const;

    std::map<ModelStep, ModelSum> sumsOf(const Picks& picks) const;

private:
    using Group = std::vector<std::size_t>;

    std::optional<Picks> picksOf(const Group& group, const Recipe& recipe) const;
    ModelSum sumOf(const Group& group, const Picks& picks) const;
    double costOf(const Group& group, const Picks& picks) const;
    double costOf(const Picks& picks) const;
    bool isSlowerInAnyStep(const Group& group, const Picks& picks, const Picks& others) const;
    double weightOf(const LayerAdvice& layer) const;

    const std::vector<LayerAdvice>& m_layers;
    std::vector<Group> m_groups;
    std::vector<Recipe> m_recipes;
    std::map<ModelStep, ModelSum> m_baselines;
};

} // namespace rafter
