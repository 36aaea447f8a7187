#include "core/plot/views/recipe_styles.h"

#include "core/base/text.h"
#include "core/workload/variant.h"

#include <fmt/format.h>

#include <array>

namespace rafter {

Ink nthInk(std::size_t index) {
    return static_cast<Ink>(index % seriesInkCount);
}

MarkerShape nthShape(std::size_t index) {
    return static_cast<MarkerShape>(index % shapeCount);
}

MarkerStyle styleOfRecipe(const Workload& workload) {
    using enum Ink;
    using enum MarkerShape;
    // Recipes that share a colour are seldom in one figure, and differ in shape.
    static const std::map<std::string, MarkerStyle> usual{{"fp64", {Brown, Pentagon}},
                                                          {"fp32", {Teal, Pentagon}},
                                                          {"tf32", {Rose, RightTriangle}},
                                                          {"fp16", {Sky, DownTriangle}},
                                                          {"bf16", {Blue, Circle}},
                                                          {"int8", {Purple, Square}},
                                                          {"fp8-tensorwise", {Amber, DownTriangle}},
                                                          {"fp8-rowwise", {Vermilion, Triangle}},
                                                          {"fp8-block", {Wine, Diamond}},
                                                          {"mxfp8", {Pink, RightTriangle}},
                                                          {"mxfp4", {Olive, Saltire}},
                                                          {"nvfp4", {Green, Cross}},
                                                          {"w8a16", {Sky, Square}},
                                                          {"w4a16", {Indigo, Star}},
                                                          {"w8a16-fp8", {Rose, Triangle}},
                                                          {"w4a16-mxfp4", {Olive, Star}},
                                                          {"w4a16-nvfp4", {Green, Diamond}},
                                                          {"w4a8", {Brown, Cross}}};
    if (workload.hasUnknownFlops())
        return {Slate, Square};
    if (workload.recipe && usual.contains(workload.recipe->name))
        return usual.at(workload.recipe->name);
    const auto* observer = std::get_if<ObserverSpec>(&workload.shape);
    const auto kind = observer ? static_cast<std::size_t>(observer->kind) : 0;
    return {nthInk(kind), nthShape(kind)};
}

MarkerStyle VariantStyles::of(const Workload& workload) {
    MarkerStyle style = styleOfRecipe(workload);
    const std::string label = recipeVariantLabel(workload);
    if (!workload.recipe || workload.hasUnknownFlops() || label == workload.recipe->name)
        return style;
    Names& variants = m_variantsOfRecipe[rankOf(recipeNamed(workload.recipe->name))];
    addOnce(variants, label);
    style.tail =
        static_cast<std::uint8_t>(1 + (std::ranges::find(variants, label) - variants.begin()));
    return style;
}

Ink stageInk(const std::string& stage, const std::vector<Ink>& taken) {
    static const std::map<std::string, Ink> usual{
        {"gemm", Ink::Blue},          {"conv", Ink::Blue},        {"observe", Ink::Blue},
        {"dgrad", Ink::Sky},          {"wgrad", Ink::Indigo},     {"amax", Ink::Amber},
        {"quantize", Ink::Vermilion}, {"dequantize", Ink::Green}, {"bias", Ink::Pink},
        {"relu", Ink::Olive},         {"requantize", Ink::Wine},  {"all stages", Ink::Slate}};
    Ink ink = usual.contains(stage) ? usual.at(stage) : Ink::Sky;
    for (std::size_t step = 0; step < seriesInkCount && std::ranges::count(taken, ink) > 0; ++step)
        ink = nthInk(static_cast<std::size_t>(Ink::Sky) + step);
    return ink;
}

std::string describeKey(const LegendEntry& entry) {
    static constexpr std::array<const char*, seriesInkCount> inks{
        "blue",  "orange", "green", "pink", "amber",  "light blue", "indigo",
        "olive", "wine",   "grey",  "teal", "purple", "brown",      "rose"};
    static constexpr std::array<const char*, shapeCount> shapes{
        "circles", "squares", "triangles", "diamonds",  "downward triangles",
        "crosses", "stars",   "saltires",  "pentagons", "sideways triangles"};
    Names look;
    if (const auto ink = static_cast<std::size_t>(entry.style.ink); ink < inks.size())
        look.emplace_back(inks.at(ink));
    const bool isMarker = entry.swatch == Swatch::Marker || entry.swatch == Swatch::MarkedLine;
    if (isMarker && (entry.filtersBy || !look.empty()))
        look.emplace_back(shapes.at(static_cast<std::size_t>(entry.style.shape)));
    if (entry.style.tail > 0)
        look.emplace_back("with a tail");
    if (entry.swatch == Swatch::Arrow)
        look = {"arrows"};
    else if (entry.swatch == Swatch::Band || entry.swatch == Swatch::Strip)
        look = {entry.swatch == Swatch::Band ? "band" : "strips"};
    else if (entry.swatch == Swatch::Line)
        look.emplace_back(entry.dash == Dash::Solid ? "line" : "dotted line");
    return look.empty() ? entry.text : fmt::format("{}, {}", joinText(look, " "), entry.text);
}

} // namespace rafter
