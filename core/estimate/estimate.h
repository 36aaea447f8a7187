#pragma once

#include <string>
#include <vector>

namespace rafter {

// What an estimate rests on.
struct Basis {
    std::string fit; // the library and data behind it, or what it was borrowed from
    bool beyondMeasuredSizes = false;
    bool assumesUnalignedPenalty = false;

    std::string caveats() const; // about this one shape; empty if there are none
    std::string text() const;
    auto operator<=>(const Basis&) const = default;
};

// The time to expect from a real library, with an 80% interval.
struct Estimate {
    double seconds = 0;
    double lowSeconds = 0;
    double highSeconds = 0;
    double fixedSeconds = 0;          // launches: the part that no smaller shape would save
    std::vector<double> stageSeconds; // one for each of the model's stages
    Basis basis;
    std::string library; // the library that the calibration was measured with
    bool borrowed = false;
    bool isOfAnotherRecipe = false; // it was borrowed from another recipe's fit

    bool hasInterval() const { return lowSeconds < highSeconds; } // torchao's model gives none
};

} // namespace rafter
