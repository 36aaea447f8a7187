#include "core/analysis/remedies.h"

#include "core/base/units.h"
#include "core/device/kernel_limits.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// Those of the words that make another workload, which the device can run.
std::vector<Trial> trialsOf(const Row& row, const std::vector<Word>& words) {
    std::vector<Trial> trials;
    for (const Word& word : words) {
        Workload changed = row.workload;
        try {
            if (word.key == "recipe") {
                changed.in.reset();
                changed.out.reset();
            }
            changed.rules().word(word.key).read(changed, word.value);
            validate(changed);
        } catch (const InputError&) {
            continue;
        }
        const Workload run = resolvedOn(changed, row.baseline(), row.device.get());
        if (run != row.workload && !whyUnsupported(run, *row.device))
            trials.push_back({word.key + '=' + word.value, std::move(changed)});
    }
    return trials;
}

// The word that says how much work a call has, as m does for a GEMM, and four times its value.
std::optional<Word> moreWork(const Workload& workload) {
    const std::vector<Dimension>& dimensions = workload.rules().dimensions;
    if (dimensions.empty() || dimensions.front().word != dimensions.front().name)
        return std::nullopt;
    return Word{dimensions.front().name, std::to_string(4 * dimensions.front().get(workload))};
}

struct SideWork {
    std::string largestStage;
    double share = 0;
};

// The time spent around the products: measured if the stages were, else as the bound has it.
SideWork sideWorkOf(const Row& row) {
    std::vector<std::pair<std::string, double>> times;
    if (row.result) {
        for (const StageTime& stage : row.result->stages)
            times.emplace_back(stage.name, stage.seconds);
    }
    if (times.empty()) {
        for (std::size_t index = 0; index < row.stages.size(); ++index)
            times.emplace_back(row.stages[index].name, row.bound->stageSeconds[index]);
    }
    SideWork side;
    double total = 0;
    double largest = 0;
    for (const auto& [name, seconds] : times) {
        total += seconds;
        const auto modelled = std::ranges::find(row.stages, name, &Stage::name);
        if (modelled != row.stages.end() && modelled->kind == StageKind::Product)
            continue;
        side.share += seconds;
        if (seconds > largest) {
            largest = seconds;
            side.largestStage = name;
        }
    }
    side.share = total > 0 ? side.share / total : 0;
    return side;
}

} // namespace

Remedy sideWorkRemedy(const Row& row) {
    const SideWork side = sideWorkOf(row);
    if (!row.workload.isProduct() || side.share < 0.3)
        return {};
    const auto saying = [&](std::string_view remedy, const std::vector<Word>& words) {
        return Remedy{
            fmt::format(
                "{:.0f}% of the time goes to passes around the product, most of it to {}: {}.",
                100 * side.share, side.largestStage, remedy),
            trialsOf(row, words)};
    };
    const std::string step = stepOfStage(side.largestStage);
    if (step == "to-nhwc" || step == "to-nchw")
        return saying("keep the tensors in layout=nhwc", {{"layout", "nhwc"}});
    if (step == "amax" || step == "quantize")
        return saying("try quantize=static, or fuse the cast into the operation before",
                      {{"quantize", "static"}, {"quantize", "none"}});
    return row.workload.fusion == Fusion::Unfused
               ? saying("try fusion=fused", {{"fusion", "fused"}})
               : saying("a kernel that fuses it would save this pass", {});
}

Remedy moreWorkRemedy(const Row& row, const std::string& cause) {
    const std::optional<Word> word = moreWork(row.workload);
    if (!word)
        return {cause + ": give each call more work."};
    return {fmt::format("{}: try a larger {}.", cause, word->key), trialsOf(row, {*word})};
}

Remedy shortfallRemedy(const Row& row) {
    const Workload& workload = row.workload;
    if (row.result->kernel.find("ref:") != std::string::npos)
        return {"The library fell back to its reference kernel: try another layout or recipe.",
                trialsOf(row, {{"layout", "nhwc"}, {"layout", "nchw"}})};
    if (row.bound->seconds < (row.device->isCpu() ? 30e-6 : 4e-6))
        return moreWorkRemedy(row, "With so little work, start-up costs and idle cores dominate");
    if (!workload.isProduct())
        return {"Profile the kernel to see what stalls it."};
    const GemmView view = gemmView(workload);
    if (workload.op() == Operation::Conv) {
        const std::int64_t channels = workload.conv().inChannels / workload.conv().groups;
        if (channels == 1 && workload.conv().groups > 1)
            return {"A depthwise kernel reuses almost nothing: fuse it with a neighbouring layer."};
        if (channels < 16)
            return {
                fmt::format(
                    "{} input channels cannot fill the multiply units: fold pixels into channels "
                    "(space to depth), or leave this layer unquantized.",
                    channels),
                trialsOf(row, {{"recipe", row.baseline().name}})};
        if (workload.isChannelsFirst())
            return {"Channels-first kernels are usually the slower ones: try layout=nhwc.",
                    trialsOf(row, {{"layout", "nhwc"}})};
    }
    for (const auto& [name, extent] : {std::pair("n", view.n), {"k", view.k}}) {
        if (workload.op() == Operation::Gemm && extent % 16 != 0 && !row.device->isCpu())
            return {fmt::format(
                        "{}={} is no multiple of 16, which rules out the fastest kernels: try {}.",
                        name, extent, roundUp(extent, 16)),
                    trialsOf(row, {{name, std::to_string(roundUp(extent, 16))}})};
    }
    const std::int64_t tiles = view.batch * ceilDiv(view.m, 128) * ceilDiv(view.n, 128);
    if (!row.device->isCpu() && tiles < row.device->processorCount)
        return moreWorkRemedy(
            row, fmt::format("Its output makes about {} tiles of 128×128 for {} multiprocessors",
                             tiles, row.device->processorCount));
    if (view.m <= 256)
        return moreWorkRemedy(row, fmt::format("With only {} of output, there is too little "
                                               "arithmetic to hide loading the weights",
                                               countOf(view.m, "row")));
    if (view.k <= 128)
        return {fmt::format("Each output sums only {} products, so writing it costs as much as "
                            "computing it: fuse it with the next layer.",
                            view.k)};
    if (workload.convolves() && !whyNotLowerable(workload.conv()))
        return {"It can run as a GEMM: try lowering=gemm.", trialsOf(row, {{"lowering", "gemm"}})};
    return {"Nothing in the shape explains the gap, so the library's kernel is the place to look."};
}

Remedy roofRemedy(const Row& row) {
    const Workload& workload = row.workload;
    const bool isOnMemory = row.bound->limit == Limit::Memory;
    if (workload.op() == Operation::AllReduce)
        return {"Only a smaller tensor, fewer devices or a faster link help."};
    if (workload.op() == Operation::Attention && isOnMemory)
        return {"Only reading less of the cache helps: try kv=fp8, fewer kv_heads or a window.",
                trialsOf(row, {{"kv", "fp8"}})};
    if (!workload.hasWeights())
        return {
            isOnMemory
                ? "Only moving fewer bytes helps: fuse it with a neighbour, or use a narrower type."
                : "Only fewer operations or a faster precision help."};
    const int weightBits = bitsOf(workload.recipe->weight.element);
    if (!isOnMemory) {
        std::vector<Trial> faster =
            trialsOf(row, workload.recipe->quantizesActivations()
                              ? std::vector<Word>{{"recipe", "nvfp4"}}
                              : std::vector<Word>{{"recipe", "fp8-rowwise"}, {"recipe", "int8"}});
        faster.resize(std::min<std::size_t>(faster.size(), 1));
        return {"Only fewer FLOPs or a precision with a higher roof help.", faster};
    }
    if (workload.isProduct()) {
        const ProductTraffic traffic = productTraffic(workload, passesOf(workload).front());
        if (workload.pass == Pass::Wgrad || traffic.rightBytes <= traffic.total() / 2)
            return {
                "Activations are most of the traffic: try a narrower output, or fuse it with a "
                "neighbour.",
                trialsOf(row, {{"out",
                                workload.recipe->arithmetic == Precision::Fp8 ? "e4m3" : "int8"}})};
    }
    const Word more = moreWork(workload).value();
    std::vector<Word> words{more};
    if (weightBits > 4 && workload.op() != Operation::Conv)
        words.insert(words.begin(), {"recipe", "w4a16"});
    return {fmt::format("{} are most of the traffic: try narrower weights or a larger {}.",
                        workload.isProduct() ? "Weights" : "The experts' weights", more.key),
            trialsOf(row, words)};
}

} // namespace rafter
