#include "gpu/product/cases.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/worker/memory_budget.h"
#include "gpu/product/device_pass.h"
#include "gpu/product/plan_queue.h"
#include "gpu/runtime/measure.h"

#include <algorithm>
#include <deque>

namespace rafter::gpu {
namespace {

void requireFeasible(const Libraries& libraries, const Workload& workload) {
    if (const auto refusal = whyLibrariesRefuse(workload, libraries.platform()))
        throw Unsupported(*refusal);
    requireMemory(leastCaseBytes(workload), libraries.gpu().freeBytes(), "the GPU's memory");
}

void allocateCase(Buffers& buffers, const Workload& workload, CacheMode cache) {
    // The host keeps the inputs and fetches the outputs, to verify them.
    requireMemory(static_cast<double>(buffers.tensorBytes()), freeHostBytes(), "the host's memory");
    buffers.allocate(cache, lightestStageBytes(workload));
}

void addPasses(PreparedCase& prepared, std::deque<DevicePass>& passes) {
    std::vector<std::string> kernels;
    for (const DevicePass& pass : passes) {
        std::ranges::move(pass.steps(), std::back_inserter(prepared.steps));
        addOnce(kernels, pass.kernel());
    }
    prepared.kernel = joinText(kernels, "; ");
    prepared.poison = [&passes] { std::ranges::for_each(passes, &DevicePass::poison); };
    prepared.verify = [&passes]() -> std::optional<std::string> {
        for (DevicePass& pass : passes) {
            if (std::optional<std::string> mismatch = pass.verify())
                return mismatch;
        }
        return std::nullopt;
    };
}

// Empty if a library refused a plan only once it saw the tensors; its queue has then moved on.
std::optional<Result> tryPlans(Libraries& libraries, const Workload& workload,
                               std::vector<PlanQueue>& queues, const MeasureOptions& options,
                               std::vector<TraceEvent>& trace) {
    Buffers buffers(libraries.gpu());
    std::deque<DevicePass> passes;
    for (PlanQueue& queue : queues) {
        std::unique_ptr<Product> product = queue.makeProduct(libraries, buffers, workload);
        passes.emplace_back(buffers, workload, queue.current(), std::move(product));
    }
    allocateCase(buffers, workload, options.cache);
    std::ranges::for_each(passes, &DevicePass::prepare);
    buffers.replicate();

    PreparedCase prepared;
    std::vector<std::string> providers;
    std::int64_t workspaceBytes = 0;
    Launches launches = Launches::Graph;
    for (std::size_t index = 0; index < passes.size(); ++index) {
        ChosenKernel chosen;
        if (!queues[index].attempt([&] { chosen = passes[index].chooseKernel(); }))
            return std::nullopt;
        addOnce(providers, chosen.provider);
        workspaceBytes = std::max(workspaceBytes, chosen.workspaceBytes);
        launches = chosen.canBeCaptured ? launches : Launches::Plain;
        addOnce(prepared.warnings, queues[index].warning());
        const PassPlan& plan = queues[index].current();
        if (plan.wastedFlops > 0)
            prepared.figures[figure::wastedFlops] += plan.wastedFlops;
    }
    prepared.provider = joinText(providers, ", ");
    prepared.figures[figure::peakMemoryBytes] = buffers.need().setBytes + workspaceBytes;
    addPasses(prepared, passes);
    return measureOnGpu(workload, std::move(prepared), buffers, options, trace, launches);
}

} // namespace

Result measureProductOnGpu(Libraries& libraries, const Workload& workload,
                           const MeasureOptions& options, std::vector<TraceEvent>& trace) {
    requireFeasible(libraries, workload);
    std::vector<PlanQueue> queues;
    for (const Pass pass : passesOf(workload))
        queues.emplace_back(planPass(workload, pass, libraries.platform()));
    try {
        for (;;) {
            if (std::optional<Result> result =
                    tryPlans(libraries, workload, queues, options, trace))
                return std::move(*result);
        }
    } catch (const Unsupported&) {
        // A fallback that does not fit in memory must not hide the fault that led to it.
        std::ranges::for_each(queues, &PlanQueue::throwAnyFault);
        throw;
    }
}

Result measureQuantizeOnGpu(Libraries& libraries, const Workload& workload,
                            const MeasureOptions& options, std::vector<TraceEvent>& trace) {
    requireFeasible(libraries, workload);
    const OperandLayout plan = planQuantize(workload);
    Buffers buffers(libraries.gpu());
    DeviceOperand operand(buffers, workload, Pass::Inference, plan);
    allocateCase(buffers, workload, options.cache);
    operand.prepare();
    buffers.replicate();

    PreparedCase prepared{.provider = "Rafter",
                          .poison = [&] { operand.poison(); },
                          .verify = [&] { return operand.fetchAndVerify(); }};
    for (const std::optional<Step>& step : {operand.amaxStep(), operand.castStep()}) {
        if (step)
            prepared.steps.push_back(*step);
    }
    return measureOnGpu(workload, std::move(prepared), buffers, options, trace);
}

} // namespace rafter::gpu
