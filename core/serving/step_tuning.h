#pragma once

#include "core/estimate/library.h"

#include <array>

namespace rafter {

// The parts of a step's time. The first four are sums of operations' estimates.
enum class StepPart { Products, Experts, Attention, Communication, Elementwise, Host };
template <>
inline const Names enumNames<StepPart> = {"products",      "experts",     "attention",
                                          "communication", "elementwise", "host"};
constexpr std::size_t stepPartCount = 6;
constexpr std::size_t operationPartCount = 4;

// How a real server differs from the sum of its kernels' benchmarks, fitted to whole requests. The
// numbers are in resources/serving.json, which tests/bench/estimate/serving.py makes.
struct StepTuning {
    // These factors scale only the time that an operation takes beyond its bound, so that no
    // operation can fall below its bound.
    std::array<double, operationPartCount> decodeFactors{};
    std::array<double, operationPartCount> prefillFactors{};
    double secondsPerLayer = 0;       // the launches of its element-wise kernels
    double secondsPerRoutedLayer = 0; // added to that in a model with experts
    double secondsPerStep = 0;        // this and the next two are the host's
    double secondsPerToken = 0;       // per generated token
    double secondsPerPrompt = 0;
    double spread = 0; // of a request's latency
};

const StepTuning& tuningOf(Library library);

} // namespace rafter
