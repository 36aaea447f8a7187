#include "core/network/traced_calls.h"

#include "core/base/text_search.h"
#include "core/workload/stages.h"

namespace rafter {

bool isTracedCall(const Workload& workload) {
    // Such a row is named as in "vllm::gemm 16×4096×4096".
    return workload.name.starts_with("aten::") ||
           (containsText(workload.name, "::") && containsText(workload.name, "×"));
}

bool isTracedBatchProduct(const Workload& workload) {
    return isTracedCall(workload) && containsAny(workload.name, {"bmm ", "bmm_ "});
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
                  .name = conv.name + " dgrad+wgrad",
                  .count = conv.count};
    validate(both);
    ofConvolution.message = bothGradientsMessage(conv);
    ofConvolution.bothGradientsOf = conv;
    ofConvolution.workload = std::move(both);
    return ofConvolution;
}

std::vector<Workload> gradientsOf(const Workload& convolution) {
    std::vector<Workload> gradients(2, convolution);
    gradients[0].pass = Pass::Dgrad;
    gradients[1].pass = Pass::Wgrad;
    return gradients;
}

std::vector<Workload> gradientsBehind(const Result& result) {
    if (!result.bothGradientsOf)
        return {};
    std::vector<Workload> gradients = gradientsOf(*result.bothGradientsOf);
    for (Workload& gradient : gradients)
        gradient.name += " " + nameOf(gradient.pass);
    return gradients;
}

} // namespace rafter
