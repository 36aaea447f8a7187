#pragma once

#include "core/worker/verify.h"

#include <vector>

// Which outputs of a product are compared with the reference. The choice follows `seed`.
namespace rafter {

// The corners and about 2,000 more places, spread over the rows and columns. A smaller output is
// checked in full.
std::vector<Place> scatteredPlaces(const Workload& workload, Pass pass);

// Reads the whole output. Returns, in order: the scattered places, `placesPerTile` or more in every
// 16×16 tile, and places that hold poison or are not finite.
std::vector<Place> placesToCheck(const Workload& workload, const ProductCheck& check,
                                 int placesPerTile);

} // namespace rafter
