#include "gpu/rules/pass_plan.h"

#include "core/base/error.h"
#include "core/protocol/result.h"
#include "gpu/rules/finishes.h"
#include "gpu/rules/pass_tensors.h"

namespace rafter::gpu {

const char* PassPlan::provider() const {
    if (usesCudnn())
        return "cuDNN";
    if (usesOwnKernel())
        return "Rafter";
    return method == Method::GroupedCall ? "cuBLAS" : "cuBLASLt";
}

std::vector<PassPlan> planPass(const Workload& workload, Pass pass, const Platform& platform) {
    std::vector<PassPlan> plans =
        runsAsGemm(workload) ? planGemm(workload, pass, platform) : planConvolution(workload, pass);
    if (workload.provider.empty())
        return plans;
    std::erase_if(plans, [&](const PassPlan& plan) {
        return !isAmongProviders(plan.provider(), {workload.provider});
    });
    if (plans.empty())
        throw Unsupported(workload.provider +
                          " has no kernel for this case here: leave provider= out");
    return plans;
}

} // namespace rafter::gpu
