#include "core/service/self_test.h"

#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runner/worker_client.h"
#include "core/service/workers.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rafter {
namespace {

constexpr double selfTestSeconds = 55;
constexpr double longestCheckSeconds = 25; // so that one hang leaves time for the rest

struct SelfTestCase {
    std::string kind;
    std::string words;
    // A GPU spends seconds on each kernel that it compiles, so few cases try more than the first.
    MeasureOptions options{
        .cache = CacheMode::Warm, .deadlineSeconds = 0.02, .timesStages = false, .tunes = false};
};

// The quick ones come first, and the trace last because it slows what follows.
std::vector<SelfTestCase> selfTestCases() {
    const std::string gemm = "gemm m=136 n=144 k=160 ";
    const std::string groups = gemm + "groups=4 split=0/100/31/5 ";
    const std::string conv = "conv batch=16 cin=32 cout=32 kernel=3 pad=1 ";
    const std::string image = conv + "size=9x7 ";
    const std::string chain = " bias=1 act=relu";
    std::vector<SelfTestCase> cases;
    for (const std::string kind : {"minmax", "moving-average-per-channel", "histogram"})
        cases.push_back(
            {kind + " observer", "observer shape=8x64x130 fake_quantize=1 kind=" + kind});
    for (const Recipe& recipe : allRecipes()) {
        if (recipe.quantizesActivations() && !recipe.unpacksWeights())
            cases.push_back({recipe.name + " cast", "quantize m=256 k=1024 recipe=" + recipe.name});
    }
    for (const Recipe& recipe : allRecipes()) {
        // A few rows take a kernel of their own, and scale groups must be whole on a GPU.
        const std::string shape = recipe.unpacksWeights() ? "gemm m=3 n=144 k=256 " : gemm;
        cases.push_back({recipe.name + " GEMM", shape + "recipe=" + recipe.name});
    }
    cases.insert(
        cases.end(),
        {{"raced GEMM, cold", gemm + chain, {.deadlineSeconds = 0.02}},
         {"unfused GEMM", gemm + "recipe=int8 out=int8 fusion=unfused" + chain},
         {"w4a16 GEMM of many rows", "gemm m=136 n=144 k=256 recipe=w4a16" + chain},
         {"GEMM gradients", gemm + "pass=training"},
         {"fp8 GEMM gradients", gemm + "pass=training recipe=fp8-tensorwise"},
         {"batch", gemm + "batch=3"},
         {"groups", groups},
         {"int8 groups", groups + "recipe=int8"},
         {"convolution", image + "layout=nchw" + chain},
         {"convolution gradients", image + "pass=training"},
         {"transposed convolution", image + "transposed=1 stride=2"},
         {"int8 convolution", image + "recipe=int8 out=int8" + chain},
         {"int8 depthwise convolution", image + "recipe=int8 groups=32"},
         {"fp8 3D convolution", conv + "size=3x4x5 recipe=fp8-rowwise" + chain},
         {"lowered convolution", "conv batch=2 cin=32 cout=48 size=8x8 kernel=1 lowering=gemm"},
         {"trace", gemm}});
    cases.back().options.trace = true;
    return cases;
}

CheckOutcome outcomeOf(const Result& result) {
    if (result.status == Status::Ok && result.verified)
        return result.figures.contains(figure::faultyKernels) ? CheckOutcome::Failed
                                                              : CheckOutcome::Ok;
    // A refusal with a warning is one that the worker did not expect.
    return result.status == Status::Unsupported && result.warnings.empty()
               ? CheckOutcome::Unsupported
               : CheckOutcome::Failed;
}

} // namespace

bool SelfTest::passed() const {
    const auto count = [&](CheckOutcome outcome) {
        return std::ranges::count(checks, outcome, &SelfTestCheck::outcome);
    };
    return count(CheckOutcome::Ok) > 0 &&
           count(CheckOutcome::Failed) + count(CheckOutcome::NotRun) == 0;
}

std::string SelfTest::summary() const {
    if (checks.empty())
        return "The self-test could not start. " + problem;
    Names counts;
    for (const auto& [outcome, text] :
         {std::pair(CheckOutcome::Failed, "failed"), std::pair(CheckOutcome::Ok, "verified"),
          std::pair(CheckOutcome::Unsupported, "unsupported there"),
          std::pair(CheckOutcome::NotRun, "not run")}) {
        if (const auto count = std::ranges::count(checks, outcome, &SelfTestCheck::outcome);
            count > 0)
            counts.push_back(fmt::format("{} {}", count, text));
    }
    return fmt::format("{} {} the self-test in {:.0f} s: {}.{}",
                       hello.devices.at(hello.deviceIndex).name,
                       passed() ? "passed" : "did not pass", std::ceil(seconds),
                       joinText(counts, ", "), problem.empty() ? "" : " " + problem);
}

std::string SelfTest::report() const {
    std::string text = fmt::format("{}\n\nrafter: {}\n", summary(), rafterVersion());
    for (const std::string& note : notes)
        text += fmt::format("note: {}\n", note);
    if (checks.empty())
        return text;
    const Device& device = hello.devices.at(hello.deviceIndex);
    text += fmt::format("{}: {}\ndevice: {}, {}, {} processors, {}\n", hello.worker, hello.version,
                        device.name, device.architecture, device.processorCount,
                        formatBytes(device.memoryBytes));
    for (const auto& [key, value] : hello.conditions)
        text += fmt::format("{}: {}\n", key, value);
    for (const SelfTestCheck& check : checks) {
        const Result& result = check.result;
        text += fmt::format("\n{}: {}\n    {}\n", check.kind, nameOf(check.outcome),
                            toWords(result.workload));
        Names lines = result.warnings;
        lines.insert(
            lines.begin(),
            {result.message, result.kernel.empty() ? "" : result.provider + ": " + result.kernel});
        for (const std::string& line : lines)
            text += line.empty() ? "" : "    " + line + "\n";
    }
    return text;
}

SelfTest runSelfTest(const Target& target, const Context& context) {
    SelfTest test;
    try {
        // Why the CPU stands in for a GPU belongs in the report.
        Context noting = context;
        noting.onNote = [&](const std::string& note) {
            test.notes.push_back(note);
            context.onNote(note);
        };
        const std::unique_ptr<WorkerClient> worker = startWorker(target, noting);
        const auto start = std::chrono::steady_clock::now();
        test.hello = worker->hello();
        const Device& device = test.hello.devices.at(test.hello.deviceIndex);
        const bool choseNothing = target.on.empty() && target.workerPath.empty();
        if (choseNothing && test.hello.hostGpu != HostGpu::None &&
            test.hello.devices.front().isCpu()) {
            test.problem =
                "There is a GPU, but Rafter cannot use it. Add --on cpu to test the CPU.";
            return test;
        }
        const std::vector<SelfTestCase> cases = selfTestCases();
        for (const SelfTestCase& each : cases)
            test.checks.push_back(
                {.kind = each.kind,
                 .result = {.workload = resolvedOn(parseWorkload(each.words),
                                                   baselineRecipe(device), &device)}});
        for (std::size_t index = 0; index < cases.size(); ++index) {
            // With less time than this, a sound case could be taken for a hang.
            if (test.seconds > selfTestSeconds - 10) {
                test.problem = "The remaining checks did not fit in a minute.";
                break;
            }
            SelfTestCheck& check = test.checks[index];
            if (context.onProgress)
                context.onProgress(static_cast<double>(index) / static_cast<double>(cases.size()),
                                   check.kind);
            const double limitSeconds =
                std::min(longestCheckSeconds, selfTestSeconds - test.seconds);
            check.result =
                worker->measure(check.result.workload, cases[index].options, limitSeconds).result;
            check.outcome = outcomeOf(check.result);
            test.seconds =
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        }
    } catch (const WorkerUnavailable& error) {
        test.problem = error.what();
    }
    return test;
}

} // namespace rafter
