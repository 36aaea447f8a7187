#pragma once

#include "core/analysis/row.h"

// Which is faster for a convolution that the rows hold with both lowering=conv and lowering=gemm.
namespace rafter {

struct LoweringChoice {
    std::size_t convRow = 0; // an index into the rows
    double convSeconds = 0;  // of one call
    double gemmSeconds = 0;

    std::optional<Lowering> winner; // empty if they differ by less than noise or error
};

// The choices for one recipe on one device. Measured and estimated times are never mixed.
struct LoweringSummary {
    std::string deviceId;
    std::string recipe; // with its provider, where there are several
    bool measured = false;
    std::vector<LoweringChoice> choices; // empty where only a measurement can tell

    double totalSeconds = 0; // every layer, times its count, with nothing lowered
    double savedSeconds = 0; // by lowering the layers where GEMM wins
};

std::vector<LoweringSummary> compareLowerings(const std::vector<Row>& rows);

// A line for each layer, and then the total.
std::vector<std::string> describeLowering(const LoweringSummary& summary,
                                          const std::vector<Row>& rows);

} // namespace rafter
