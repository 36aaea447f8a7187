#pragma once

#include "core/protocol/messages.h"

namespace rafter {

// Throws Unsupported, with both sizes, unless `bytes` fit. Call it before allocating anything.
// `place` completes "can be used in ...", such as "main memory".
void requireMemory(double bytes, double freeBytes, std::string_view place);

// What this process may still take: the system's available memory, within its cgroup's limit and
// its address-space limit.
double freeHostBytes();

// A lower bound on the bytes of one set of a resolved workload's buffers, to refuse it before
// planning.
double leastCaseBytes(const Workload& workload);

struct Rotation {
    int sets = 1;
    std::vector<std::string> warnings; // if the sets cannot outgrow the cache
};

// Warm: one set. Cold: enough that twice the last-level cache passes between two uses of a set.
// Calls requireMemory() for the first set.
Rotation planRotation(CacheMode mode, double setBytes, double cacheBytes, double freeBytes,
                      int maxSets, std::string_view place);

} // namespace rafter
