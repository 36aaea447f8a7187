#pragma once

#include "core/workload/words.h"
#include "gpu/rules/platform.h"

// The first thing that keeps a resolved workload from running. Private to this folder.
namespace rafter::gpu {

struct Obstacle {
    std::string reason;
    std::vector<Word> changes; // any one might remove the obstacle; the mildest first
    bool dependsOnCudnnRelease = false;
};

// Adds the recipes that could stand in for the workload's own, the closest first.
Obstacle withOtherRecipes(Obstacle obstacle, const Workload& workload);
// An obstacle unless `extent`, the value of the word `key`, is a multiple of `multiple`.
std::optional<Obstacle> unlessMultiple(const char* key, std::int64_t extent, std::int64_t multiple);

std::optional<Obstacle> matmulObstacle(const Workload& workload, Pass pass,
                                       const Platform& platform);
std::optional<Obstacle> convolutionObstacle(const Workload& workload, Pass pass,
                                            const Platform& platform);

} // namespace rafter::gpu
