#pragma once

#include "core/protocol/messages.h"

#include <filesystem>

// The results of running observers on the user's own tensors.
namespace rafter {

struct ObserverFinding {
    ObserverSpec observer;   // shape and type are those of the last batch
    Observation observation; // after the last batch; min is above max where nothing was finite
    // Over the finite values of all batches, with the final scales and zero points.
    std::optional<double> sqnrDb;
    double clippedFraction = 0; // values that round to a code outside the type's range
};

// The recipe's activation format, with blocks and rows along the last axis.
struct RecipeFinding {
    std::optional<Recipe> recipe;
    std::optional<double> sqnrDb;
};

// Exact counts of all batches' finite values, in equal bins over [min, max].
struct ValueHistogram {
    double min = 0;
    double max = 0;                    // equals min for a constant tensor
    std::vector<std::uint64_t> counts; // empty if no value was finite
};

struct TensorReport {
    std::vector<std::filesystem::path> files;
    std::string deviceName; // where the observers ran
    std::uint64_t valueCount = 0;
    std::uint64_t nanCount = 0;
    std::uint64_t infinityCount = 0;
    ValueHistogram histogram;
    std::vector<ObserverFinding> observers; // those asked for come first
    std::vector<RecipeFinding> recipes;     // each fp8 and fp4 recipe
    std::vector<std::string> notes;         // one sentence each, for the user
};

} // namespace rafter
