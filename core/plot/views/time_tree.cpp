#include "core/plot/views/time_tree.h"

#include "core/base/text.h"
#include "core/io/read/kernel_names.h"
#include "core/plot/views/recipe_styles.h"
#include "core/workload/words.h"

#include <algorithm>

namespace rafter {
namespace {

constexpr int mostBlockLevels = 2;

void sortByTime(std::vector<TimePart>& parts) {
    std::ranges::stable_sort(parts, std::greater(), &TimePart::seconds);
}

TimePart layerPart(const TimedStep& step, const std::vector<Row>& rows, std::size_t index) {
    const Row& row = rows[index];
    const std::string name = labelOf(row.workload);
    TimePart layer{name, name, step.secondsOf(row), styleOfRecipe(row.workload).ink, index};
    for (const auto& [stage, seconds] : stageTimesOf(row, step.source, layer.seconds))
        layer.children.push_back(
            {stage, stage, seconds, stageInk(stepOfStage(stage)), index, true});
    if (layer.children.size() == 1)
        layer.children.clear();
    return layer;
}

// Gathers the layers whose labels begin alike, up to a dot. A block of one layer is that layer.
std::vector<TimePart> inBlocks(std::vector<TimePart> layers, const std::string& prefix,
                               int levels) {
    std::map<std::string, std::vector<TimePart>> byBlock;
    std::vector<TimePart> parts;
    for (TimePart& layer : layers) {
        const std::size_t dot = layer.label.find_first_of(". ");
        if (levels > 0 && dot != std::string::npos && layer.label[dot] == '.')
            byBlock[layer.label.substr(0, dot)].push_back(std::move(layer));
        else
            parts.push_back(std::move(layer));
    }
    for (auto& [label, members] : byBlock) {
        if (members.size() == 1) {
            parts.push_back(std::move(members.front()));
            continue;
        }
        TimePart block{label, prefix + label, 0, members.front().ink};
        for (TimePart& member : members) {
            block.seconds += member.seconds;
            member.label.erase(0, label.size() + 1);
        }
        const bool isOnly = parts.empty() && byBlock.size() == 1; // as "model." is
        block.children = inBlocks(std::move(members), block.name + '.', levels - (isOnly ? 0 : 1));
        if (isOnly)
            return std::move(block.children);
        parts.push_back(std::move(block));
    }
    sortByTime(parts);
    return parts;
}

std::vector<TimePart> accountedParts(const StepAccount& account, TimePart products) {
    TimePart others{"other kernels", "other kernels", account.otherKernelSeconds, Ink::Olive};
    for (const KernelTotal& kernel : account.otherKernels) {
        const std::string name = shortKernelName(kernel.name);
        others.children.push_back({name, name, kernel.seconds, Ink::Olive});
    }
    std::vector<TimePart> parts{{"idle", "idle", account.idleSeconds},
                                std::move(products),
                                std::move(others),
                                {"copies", "copies and memsets", account.copySeconds, Ink::Pink}};
    std::erase_if(parts, [](const TimePart& part) { return part.seconds <= 0; });
    sortByTime(parts);
    return parts;
}

} // namespace

int TimePart::depth() const {
    int below = 0;
    for (const TimePart& child : children)
        below = std::max(below, child.depth());
    return 1 + below;
}

std::vector<std::pair<std::string, double>> stageTimesOf(const Row& row, TimeSource source,
                                                         double seconds) {
    std::vector<std::pair<std::string, double>> stages;
    if (source == TimeSource::Measured || source == TimeSource::Imported) {
        for (const StageTime& stage : row.result->stages)
            stages.emplace_back(stage.name, stage.seconds);
    } else {
        const std::vector<double>& times =
            source == TimeSource::Estimate ? row.estimate->stageSeconds : row.bound->stageSeconds;
        for (std::size_t index = 0; index < std::min(times.size(), row.stages.size()); ++index)
            stages.emplace_back(row.stages[index].name, times[index]);
    }
    double sum = 0;
    for (const auto& [name, own] : stages)
        sum += own;
    for (auto& [name, own] : stages)
        own *= seconds / sum;
    return sum > 0 ? stages : decltype(stages)();
}

TimePart timeTreeOf(const TimedStep& step, const std::vector<Row>& rows) {
    std::vector<TimePart> layers;
    for (const std::size_t index : step.rows) {
        if (step.secondsOf(rows[index]) > 0)
            layers.push_back(layerPart(step, rows, index));
    }
    const Ink ink = layers.front().ink;
    TimePart products{"products", "the rows of the table", step.seconds, ink};
    products.children = inBlocks(std::move(layers), "", mostBlockLevels);
    const Row& first = rows[step.rows.front()];
    TimePart root{"all layers", "all layers", step.seconds};
    if (!step.isProfile || !first.run->step) {
        root.children = std::move(products.children);
        return root;
    }
    root = {"the step", "the step"};
    root.children = accountedParts(*first.run->step, std::move(products));
    for (const TimePart& part : root.children)
        root.seconds += part.seconds;
    return root;
}

} // namespace rafter
