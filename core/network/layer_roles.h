#pragma once

#include "core/workload/workload.h"

#include <optional>
#include <string>

// What a layer's name tells of how quantizers and servers treat it.

namespace rafter {

// Quantizers change the layers of the blocks, and leave those of the other roles as they are.
enum class LayerRole { Block, Head, Embedding, Router };
template <>
inline const Names enumNames<LayerRole> = {"block", "head", "embedding", "router"};

LayerRole roleOf(const Workload& workload);

// Servers run q, k and v as one product, and gate and up too, so their weights must share a recipe.
// The result is equal for the parts of one such product, and empty for any other layer.
std::optional<std::string> fusedProductOf(const Workload& workload);

} // namespace rafter
