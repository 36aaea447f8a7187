#include "core/analysis/explain.h"
#include "core/base/text.h"
#include "core/base/units.h"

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
    const double rest = stage.bytes - traffic.leftBytes - traffic.rightBytes - traffic.outputBytes;
    const double biasBytes = workload.fusion == Fusion::Fused ? traffic.biasBytes : 0;
    add(rest - biasBytes, "scales");
    add(biasBytes, "bias");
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
        return workload.observer.kind == ObserverKind::Histogram
                   ? "two reads of the tensor + the bins"
                   : "one read of the tensor";
    case StageKind::Qparams:
        return "the ranges in + scales and zero points out";
    case StageKind::Other:
        return "as given";
    case StageKind::Layout:
    case StageKind::Epilogue:
    case StageKind::FakeQuantize:
        break;
    }
    return "one read and one write of the tensor";
}

} // namespace

std::string flopsArithmetic(const Row& row) {
    const Workload& workload = row.workload;
    const auto count = [](std::int64_t value) { return formatCount(static_cast<double>(value)); };
    if (workload.op == Operation::Kernel)
        return formatCount(row.flops) + ", as given";
    if (!workload.isProduct()) {
        const std::int64_t elements = workload.op == Operation::Observer
                                          ? elementCount(workload.observer)
                                          : workload.gemm.m * workload.gemm.k;
        return fmt::format("{:.0f} × {} elements = {}", row.flops / static_cast<double>(elements),
                           count(elements), formatCount(row.flops));
    }
    const GemmView view = gemmView(workload);
    std::vector<std::string> factors = {"2"};
    if (workload.pass == Pass::Training)
        factors.insert(factors.begin(), "3 passes");
    const bool convolves = workload.op == Operation::Conv && !workload.conv.transposed;
    if (view.batch > 1)
        factors.push_back(count(view.batch) + (workload.op == Operation::Conv ? " groups" : ""));
    if (convolves) {
        const std::int64_t taps = kernelTaps(workload.conv);
        factors.insert(factors.end(), {count(view.m) + " positions", count(view.n) + " out",
                                       count(view.k / taps) + " in",
                                       count(taps) + (taps == 1 ? " tap" : " taps")});
    } else {
        factors.insert(factors.end(), {count(view.m), count(view.n), count(view.k)});
    }
    return joinText(factors, " × ") + " = " + formatCount(row.flops);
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
