#include "core/network/traced_calls.h"

#include "core/workload/stages.h"
#include "core/workload/words.h"

namespace rafter {
namespace {

// Sessions hold both of these, so they must not change.
constexpr std::string_view bothGradientsSuffix = " dgrad+wgrad";
constexpr std::string_view bothGradientsMessage = "Both gradients of ";

} // namespace

bool isTracedCall(const Workload& workload) {
    return workload.name.starts_with("aten::");
}

bool isTracedBatchProduct(const Workload& workload) {
    return workload.name.starts_with("aten::bmm ") || workload.name.starts_with("aten::baddbmm ");
}

Result withBothGradients(Result ofConvolution) {
    const Workload& conv = ofConvolution.workload;
    KernelCost cost;
    for (const Workload& gradient : gradientsOf(conv)) {
        const std::vector<Stage> stages = expandStages(gradient);
        cost.flops += totalFlops(stages);
        cost.bytes += totalBytes(stages);
    }
    Workload both{.shape = cost,
                  .recipe = conv.recipe,
                  .name = conv.name + std::string(bothGradientsSuffix),
                  .count = conv.count};
    validate(both);
    ofConvolution.message = std::string(bothGradientsMessage) + caseKey(conv);
    ofConvolution.workload = std::move(both);
    return ofConvolution;
}

bool isBothGradients(const Workload& workload) {
    return workload.op() == Operation::Kernel && workload.name.ends_with(bothGradientsSuffix);
}

std::vector<Workload> gradientsOf(const Workload& convolution) {
    std::vector<Workload> gradients(2, convolution);
    gradients[0].pass = Pass::Dgrad;
    gradients[1].pass = Pass::Wgrad;
    return gradients;
}

std::vector<Workload> gradientsBehind(const Result& result) {
    if (!isBothGradients(result.workload) || !result.message.starts_with(bothGradientsMessage))
        return {};
    const std::string& name = result.workload.name;
    Workload conv =
        parseWorkload(std::string_view(result.message).substr(bothGradientsMessage.size()));
    conv.count = result.workload.count;
    std::vector<Workload> gradients = gradientsOf(conv);
    for (Workload& gradient : gradients)
        gradient.name = name.substr(0, name.size() - bothGradientsSuffix.size() + 1)
                            .append(nameOf(gradient.pass));
    return gradients;
}

} // namespace rafter
