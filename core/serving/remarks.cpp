#include "core/serving/remarks.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/estimate/form.h"

#include <fmt/format.h>

namespace rafter {
namespace {

// 0 if the split keeps the blocks of scales whole.
std::int64_t channelsThatCutBlocks(const ServedModel& model, const ServingSetting& setting) {
    const int block = setting.recipe->weight.scaling.blockRows;
    for (const ServedModel::Experts& experts : model.experts) {
        const MoeShape shape = expertsOnOneDevice(experts, setting);
        if (const std::int64_t channels = shape.channels / shape.channelSplit;
            shape.channelSplit > 1 && channels % block != 0)
            return channels;
    }
    return 0;
}

} // namespace

Names uncheckedPartsOf(const ServedModel& model, const Device& device) {
    Names parts;
    for (const std::string& kind : model.uncheckedAttention)
        parts.push_back(kind + " attention");
    if (model.devices > devicesInNode)
        parts.emplace_back("a model on more than 8 devices");
    if (computeCapability(device) == 0)
        parts.emplace_back("a GPU that is not NVIDIA's");
    return parts;
}

void noteCheckpoint(const CheckpointQuantization& checkpoint, const ServingQuestion& question,
                    Names& notes) {
    if (checkpoint.method.empty() || findWord(question.words, "recipe"))
        return;
    notes.push_back(
        checkpoint.recipe
            ? fmt::format("The checkpoint's quantization_config sets recipe={}{}{}.",
                          checkpoint.recipe->label(),
                          checkpoint.scope == Scope::Experts ? " scope=experts" : "",
                          checkpoint.hasFp8Cache ? " kv=fp8" : "")
            : fmt::format("The checkpoint is quantized ({}) in a way that is none of Rafter's "
                          "recipes, so this is for unquantized weights. Choose with recipe=.",
                          checkpoint.method));
}

void addWarnings(const ServedModel& model, const ServingRecord& record, std::int64_t positions,
                 Names& warnings) {
    const ServingSetting& setting = record.setting;
    for (const std::string& kind : model.uncheckedAttention)
        addOnce(warnings,
                kind == "latent"
                    ? "Latent attention is outside what was checked: such models' measured "
                      "latencies often differ from these by a third or more."
                    : fmt::format("{} attention is outside what was checked, and its {} left out.",
                                  kind == "linear" ? "Linear" : "Sparse",
                                  kind == "linear" ? "arithmetic is" : "indexer's scores are"));
    if (setting.devices > devicesInNode)
        addOnce(warnings, "More than 8 devices are outside what was checked: they are taken to "
                          "share one node's link, and no network between nodes is modelled.");
    if (computeCapability(*record.device) == 0)
        addOnce(warnings,
                "GPUs that are not NVIDIA's are outside what was checked: their attention, "
                "experts and all-reduces are borrowed from NVIDIA's, and may be far slower.");
    if (setting.devices > 2 && isLinkedByPcie(*record.device))
        addOnce(warnings, "All-reduces over PCIe depend on how the host is wired. One host with "
                          "eight L40S reached only a thirtieth of the link's rate.");
    if (const std::int64_t channels = channelsThatCutBlocks(model, setting))
        addOnce(warnings,
                fmt::format(
                    "With tp={} ep={}, a device has {} channels of an expert, which is not a "
                    "multiple of fp8-block's blocks of 128. A server may refuse that: raise ep.",
                    setting.devices, setting.expertSplit, channels));
    if (record.gainExceedsBounds && record.isUsable())
        addOnce(warnings,
                fmt::format("On {}, {}{} gains more than the hardware explains, because {}'s {} "
                            "kernels are slow for this model. Better ones would narrow the gap.",
                            elided(record.device->id, 40), setting.recipe->label(),
                            setting.hasFp8Cache ? " with an fp8 cache" : "",
                            titleOf(record.library), record.baseline.name));
    if (positions > 0 && setting.inputTokens + setting.outputTokens > positions)
        addOnce(warnings, fmt::format("Some requests are longer than the {} positions that the "
                                      "model's config names.",
                                      formatCount(static_cast<double>(positions))));
}

} // namespace rafter
