#include "core/worker/harness.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/protocol/result_json.h"

#include <fmt/format.h>

namespace rafter {
namespace {

constexpr double throttledFraction = 0.75;
// A GPU goes on naming the power limit when its clock is back within a step of the top.
constexpr double fullSpeedFraction = 0.98;
constexpr double stageTimeShare = 0.35; // of the time that all the stages get together

std::string kernelsOf(std::span<const Step> steps) {
    std::vector<std::string> kernels;
    for (const Step& step : steps)
        addOnce(kernels, step.kernel);
    return joinText(kernels, " + ");
}

// The call is made ready before the poison: work that escapes a graph's capture runs then.
std::optional<std::string> runAndVerify(const PreparedCase& prepared,
                                        const std::function<void()>& call) {
    prepared.poison();
    call();
    return prepared.verify();
}

SamplingPolicy amended(SamplingPolicy policy, const MeasureOptions& options) {
    if (options.sustained)
        policy = sustainedPolicy(policy);
    if (options.deadlineSeconds > 0) {
        policy = policy.scaled(options.deadlineSeconds / policy.deadlineSeconds);
        policy.slowDeadlineSeconds = policy.deadlineSeconds;
    }
    return policy;
}

void noteConditions(Result& result, const ClockReading& clock) {
    if (result.timing->disturbed) {
        result.warnings.emplace_back(
            "Other programs disturbed this time, so it says nothing of the kernel.");
    } else if (const double spread = result.timing->spread.value_or(0); spread > noisySpread) {
        result.warnings.push_back(fmt::format(
            "The samples are noisy: their middle half spans {:.0f}% of the median.", 100 * spread));
    }
    if (clock.hertz > 0)
        result.figures[figure::clockHertz] = clock.hertz;
    const bool isAtFullSpeed =
        clock.ratedHertz > 0 && clock.hertz >= fullSpeedFraction * clock.ratedHertz;
    if (!clock.throttleReason.empty() && !isAtFullSpeed)
        result.warnings.push_back(
            fmt::format("The clock was throttled: {}.", clock.throttleReason));
    else if (clock.hertz > 0 && clock.hertz < throttledFraction * clock.ratedHertz) {
        result.warnings.push_back(fmt::format("The clock was throttled to {}, from {}.",
                                              formatQuantity(clock.hertz, "Hz"),
                                              formatQuantity(clock.ratedHertz, "Hz")));
    }
}

void timeCase(Result& result, const PreparedCase& prepared, Timer& timer,
              const SamplingPolicy& policy, bool timesStages) {
    const auto time = [&](std::span<const Step> steps, const SamplingPolicy& chosen) {
        return sampleUntilSettled(
            [&](std::int64_t calls) { return timer.sampler(steps, calls, prepared.sets); }, chosen,
            {.lostSeconds = [&] { return timer.lostSeconds(); }});
    };

    Timing whole = time(prepared.steps, policy);
    whole.disturbed = whole.disturbed || timer.wasShared();
    result.timing = whole;
    noteConditions(result, timer.clock());
    result.figures.merge(timer.probe());
    const auto stages = stagesOf(prepared.steps);
    if (stages.size() > 1 && !timesStages)
        return;
    SamplingPolicy stagePolicy = policy.scaled(stageTimeShare);
    if (whole.disturbed)
        stagePolicy.patienceSeconds = 0;
    for (const std::span<const Step> stage : stages) {
        const Timing alone = stages.size() == 1 ? whole : time(stage, stagePolicy);
        if (stages.size() > 1 && (whole.disturbed || alone.disturbed))
            result.figures[disturbedStagesFigure] = 1;
        result.stages.push_back({stage.front().stage, alone.medianSeconds, kernelsOf(stage)});
    }
}

} // namespace

std::vector<std::span<const Step>> stagesOf(std::span<const Step> steps) {
    std::vector<std::span<const Step>> stages;
    for (std::size_t first = 0, end = 0; first < steps.size(); first = end) {
        while (end < steps.size() && steps[end].stage == steps[first].stage)
            ++end;
        stages.push_back(steps.subspan(first, end - first));
    }
    return stages;
}

std::function<void()> plainCall(std::span<const Step> steps) {
    return [steps] {
        for (const Step& step : steps)
            step.run(0);
    };
}

Result measureCase(const Workload& workload, const PreparedCase& prepared, Timer& timer,
                   const MeasureOptions& options, SamplingPolicy policy) {
    if (!workload.provider.empty() && !isAmongProviders(prepared.provider, {workload.provider}))
        throw Unsupported(fmt::format("{} has no kernel for this case here, but {} has",
                                      workload.provider, prepared.provider));
    Result result{.workload = workload,
                  .provider = prepared.provider,
                  .kernel = prepared.kernel.empty() ? kernelsOf(prepared.steps) : prepared.kernel,
                  .figures = prepared.figures,
                  .warnings = prepared.warnings};
    if (prepared.setBytes > 0) {
        result.figures.emplace(figure::peakMemoryBytes, prepared.setBytes);
        result.figures.emplace(figure::rotatedBytes, prepared.setBytes * prepared.sets);
    }

    std::optional<std::string> mismatch = runAndVerify(prepared, plainCall(prepared.steps));
    if (!mismatch) {
        Result timed = result;
        timeCase(timed, prepared, timer, amended(policy, options), options.timesStages);
        // State that builds up from call to call shows only now, as does a graph that lacks work.
        mismatch = runAndVerify(prepared, timer.callAsTimed(prepared.steps));
        timed.verified = !mismatch;
        if (timed.verified)
            return timed;
    }
    result.status = Status::Incorrect;
    result.message = *mismatch;
    return result;
}

} // namespace rafter
