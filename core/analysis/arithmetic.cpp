#include "core/analysis/explain.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

namespace rafter {
namespace {

std::string productBytes(const Workload& workload, const Stage& stage) {
    const ProductTraffic traffic = productTraffic(workload, stage.pass);
    std::vector<std::string> terms;
    const auto add = [&](double bytes, std::string_view what) {
        if (bytes > 0)
            terms.push_back(fmt::format("{} {}", formatBytes(bytes), what));
    };
    add(traffic.leftBytes, stage.pass == Pass::Inference ? "input" : "output gradient");
    add(traffic.rightBytes, stage.pass == Pass::Wgrad ? "input" : "weights");
    // Unfused, later stages take over the bias and perhaps the scales.
    const double rest = stage.bytes - traffic.leftBytes - traffic.rightBytes - traffic.addendBytes -
                        traffic.outputBytes;
    const double biasBytes = workload.fusion == Fusion::Fused ? traffic.biasBytes : 0;
    add(rest - biasBytes, "scales");
    add(biasBytes, "bias");
    add(traffic.addendBytes, "addend");
    add(traffic.outputBytes, stage.pass == Pass::Inference ? "output" : "gradient");
    return joinText(terms, " + ");
}

std::string whatMoves(const Workload& workload, const Stage& stage) {
    switch (stage.kind) {
    case StageKind::Product:
        return productBytes(workload, stage);
    case StageKind::Amax:
        return stage.inputIsFused
                   ? "the result alone, the read being fused into the operation before"
                   : "one read of the " + nameOf(workload.in.value()) + " input";
    case StageKind::Quantize:
        return (stage.inputIsFused ? "" : nameOf(workload.in.value()) + " in + ") +
               nameOf(activationFormat(workload).element) + " codes and scales out";
    case StageKind::Observe:
        return workload.observer().kind == ObserverKind::Histogram
                   ? "two reads of the tensor + the bins"
                   : "one read of the tensor";
    case StageKind::Qparams:
        return "the ranges in + scales and zero points out";
    case StageKind::Given:
        return "as given";
    case StageKind::Fused:
        return workload.op() == Operation::Attention
                   ? "queries and outputs + the keys and values that they see"
               : workload.op() == Operation::Moe
                   ? "the experts that get a row + the tokens in and out"
                   : "the tensor, sent once over the link";
    case StageKind::Other:
        return "each tensor once";
    case StageKind::Layout:
    case StageKind::Epilogue:
    case StageKind::FakeQuantize:
        break;
    }
    return "one read and one write of the tensor";
}

} // namespace

std::string flopsArithmetic(const Row& row) {
    if (row.workload.hasUnknownFlops())
        return "not counted";
    const std::string factors = row.workload.rules().flopFactors(row.workload);
    if (factors.empty())
        return formatCount(row.flops) + ", as given";
    return fmt::format("{}{} = {}", row.workload.pass == Pass::Training ? "3 passes × " : "",
                       factors, formatCount(row.flops));
}

std::vector<std::string> bytesArithmetic(const Row& row) {
    std::vector<std::string> lines;
    lines.reserve(row.stages.size());
    for (const Stage& stage : row.stages)
        lines.push_back(fmt::format("{}: {} = {}", stage.name, whatMoves(row.workload, stage),
                                    formatBytes(stage.bytes)));
    return lines;
}

} // namespace rafter
