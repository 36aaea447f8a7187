#pragma once

#include "core/plot/scene.h"

#include <map>

namespace rafter {

Ink nthInk(std::size_t index);
MarkerShape nthShape(std::size_t index);

// A recipe's colour and shape, which are the same in every figure.
MarkerStyle styleOfRecipe(const Workload& workload);

// Adds a tail for each variant of a recipe but the plain one, such as "int8 unfused".
class VariantStyles {
public:
    MarkerStyle of(const Workload& workload);

private:
    std::map<std::size_t, Names> m_variantsOfRecipe;
};

// The colour of a stage. A stage without a fixed colour avoids those in `taken`.
Ink stageInk(const std::string& stage, const std::vector<Ink>& taken = {});

// "blue circles, bf16": a legend's entry in words.
std::string describeKey(const LegendEntry& entry);

} // namespace rafter
