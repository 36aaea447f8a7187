#include "core/plot/choices.h"

#include "core/analysis/sweep.h"
#include "core/base/text.h"
#include "core/plot/views/roofs.h"
#include "core/plot/views/subject.h"
#include "core/plot/views/sweep_series.h"
#include "core/workload/words.h"

#include <fmt/format.h>

namespace rafter {
namespace {

constexpr std::size_t mostSubjects = 200;

// The shapes of a sweep are one subject, except to the breakdown, which varies nothing.
std::string subjectLabel(const Workload& workload, ViewKind view) {
    const std::vector<std::string> dimensions = dimensionsOf(workload);
    const std::string name = elided(workload.name, 40);
    if (dimensions.empty())
        return elided(labelOf(workload), 40);
    const std::string& lead = dimensions.front();
    if (name.empty())
        return shapeWords(workload, {!viewOf(view).offers(View::XAxis) ? "" : lead});
    return !viewOf(view).offers(View::XAxis)
               ? fmt::format("{} {}={}", name, lead, dimensionValue(workload, lead))
               : name;
}

void listSubjects(const std::vector<Row>& rows, const FigureSpec& spec, ViewChoices& choices) {
    FigureSpec open = spec;
    open.subject.reset();
    const std::optional<Subject> usual = subjectOf(rows, open);
    // A map of two dimensions is of one product.
    const bool isMap = viewOf(spec.view).offers(View::YAxis);
    const bool model = !isMap && usual && usual->isModel();
    choices.subjects.push_back({model ? "All layers" : "Heaviest workload"});
    std::map<std::string, std::size_t> positions;
    const auto add = [&](const Workload& workload) {
        const auto [entry, added] =
            positions.emplace(subjectLabel(workload, spec.view), choices.subjects.size());
        if (added)
            choices.subjects.push_back({entry->first, workload});
        return entry->second;
    };
    for (const Row& row : rows) {
        if (choices.subjects.size() < mostSubjects && (row.workload.isProduct() || !isMap))
            add(row.workload);
    }
    if (spec.subject)
        choices.subject = add(*spec.subject);
}

void listRecipes(const std::vector<Row>& rows, const FigureSpec& spec, const Workload& shape,
                 ViewChoices& choices) {
    const auto devices = devicesOf(rows, spec.devices);
    for (const Recipe& recipe : allRecipes()) {
        const auto runsIt = [&](const auto& device) {
            return !whyUnsupported(
                resolvedOn(withRecipe(shape, recipe), baselineRecipe(*device), device.get()),
                *device);
        };
        if (recipe.isQuantized() && (recipe == spec.recipe || std::ranges::any_of(devices, runsIt)))
            choices.recipes.push_back(recipe);
    }
}

} // namespace

ViewChoices settleChoices(const SharedRows& all, FigureSpec& spec) {
    const ViewRows own = viewRowsOf(all, spec);
    const std::vector<Row>& rows = *own.rows;
    ViewChoices choices;
    if (viewOf(spec.view).offers(View::Roofs))
        choices.roofs = roofChoices(rows, own.spec);
    if (!viewOf(spec.view).offers(View::Subject))
        return choices;
    const std::optional<Workload> shape = spec.subject ? spec.subject : heaviestWorkload(rows);
    for (std::string* dimension : {&spec.xDimension, &spec.yDimension}) {
        if (!shape || !hasDimension(*shape, *dimension))
            dimension->clear();
    }
    if (spec.xDimension == spec.yDimension)
        spec.yDimension.clear();
    listSubjects(rows, spec, choices);
    if (!shape)
        return choices;
    std::erase_if(choices.metrics,
                  [&](SweepMetric one) { return sweptMetric(*shape, one) != one; });
    choices.dimensions = dimensionsOf(*shape);
    choices.xDimension = spec.xDimension;
    if (shape->isProduct()) {
        std::tie(choices.xDimension, choices.yDimension) = twoDimensions(*shape, spec);
        listRecipes(rows, spec, *shape, choices);
    }
    return choices;
}

} // namespace rafter
