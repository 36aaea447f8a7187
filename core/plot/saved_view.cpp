#include "core/plot/saved_view.h"

#include "core/base/json.h"
#include "core/workload/words.h"

namespace rafter {
namespace {

// Calls `visit(key, member)` on each choice that is kept as it is, for reading and writing alike.
template <typename Spec, typename Visit>
void visitChoices(Spec& spec, const Visit& visit) {
    visit("view", spec.view);
    visit("search", spec.filter.search);
    visit("colour_by", spec.colourBy);
    visit("shown_roofs", spec.roofline.shownRoofs);
    visit("hidden_roofs", spec.roofline.hiddenRoofs);
    visit("datasheet", spec.roofline.datasheetRoofs);
    visit("measured", spec.roofline.measuredRoofs);
    visit("labels", spec.roofline.labels);
    visit("arrows", spec.roofline.arrows);
    visit("trails", spec.roofline.trails);
    visit("x", spec.xDimension);
    visit("y", spec.yDimension);
    visit("metric", spec.metric);
    visit("legend", spec.showsLegend);
    visit("notes", spec.showsNotes);
    visit("baseline_run", spec.baselineRun);
}

nlohmann::json savedViewJson(const SavedView& view) {
    const FigureSpec& spec = view.spec;
    nlohmann::json object;
    visitChoices(spec, [&]<typename Value>(const char* key, const Value& value) {
        if constexpr (std::is_enum_v<Value>)
            object[key] = nameOf(value);
        else
            object[key] = value;
    });
    for (const Facet facet : allFacets) {
        if (const FacetChoice& choice = spec.filter[facet]; !choice.showsAll())
            object[choice.showsOnlyListed ? "only" : "hidden"][nameOf(facet)] = choice.listed;
    }
    if (spec.filter.tokens)
        object["tokens"] = *spec.filter.tokens;
    if (spec.subject)
        object["workload"] = toWords(*spec.subject);
    if (spec.recipe)
        object["recipe"] = spec.recipe->name;
    for (const auto& [row, pinned] : spec.pinnedLabels)
        object["pinned"].push_back({{"row", row},
                                    {"layer", pinned.layer},
                                    {"right", pinned.right},
                                    {"down", pinned.down}});
    if (const std::optional<Viewport>& range = view.viewport)
        object["zoom"] = {range->xLow, range->xHigh, range->yLow, range->yHigh};
    return object;
}

// A view is a convenience, and must never keep a session from opening.
void readOrSkip(const std::function<void()>& read) {
    try {
        read();
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the default stays
    }
}

void readFacets(const nlohmann::json& object, RowFilter& filter) {
    for (const char* kind : {"hidden", "only"}) {
        for (const auto& [name, values] :
             fieldOr<std::map<std::string, std::set<std::string>>>(object, kind)) {
            if (const std::optional<Facet> facet = fromName<Facet>(name))
                filter[*facet] = {values, std::string_view(kind) == "only"};
        }
    }
    filter.tokens = optionalField<std::int64_t>(object, "tokens");
}

SavedView savedViewFromJson(const nlohmann::json& object) {
    SavedView view;
    FigureSpec& spec = view.spec;
    visitChoices(spec, [&](const char* key, auto& value) {
        readOrSkip([&] { value = fieldOr(object, key, value); });
    });
    readOrSkip([&] { readFacets(object, spec.filter); });
    readOrSkip([&] {
        if (const auto words = optionalField<std::string>(object, "workload"))
            spec.subject = parseWorkload(*words);
        if (const auto name = optionalField<std::string>(object, "recipe"))
            spec.recipe = recipeNamed(*name);
    });
    readOrSkip([&] {
        for (const nlohmann::json& pinned : arrayField(object, "pinned"))
            spec.pinnedLabels[fieldOr<std::string>(pinned, "row")] = {
                fieldOr<std::string>(pinned, "layer"), fieldOr<double>(pinned, "right"),
                fieldOr<double>(pinned, "down")};
        if (const auto ends = optionalField<std::array<double, 4>>(object, "zoom"))
            view.viewport = {(*ends)[0], (*ends)[1], (*ends)[2], (*ends)[3]};
    });
    return view;
}

} // namespace

FigureSpec SavedView::appliedTo(const FigureSpec& context) const {
    FigureSpec whole = spec;
    whole.analysis = context.analysis;
    whole.devices = context.devices;
    whole.session = context.session;
    whole.index = context.index;
    whole.sifted = context.sifted;
    return whole;
}

std::string savedViewText(const SavedView& view) {
    return dumpJson(savedViewJson(view));
}

SavedView savedViewFromText(std::string_view text) {
    SavedView view;
    readOrSkip([&] { view = savedViewFromJson(parseJson(text)); });
    return view;
}

SavedViews savedViewsOf(const SessionData& session) {
    SavedViews views;
    readOrSkip([&] {
        const nlohmann::json object = parseJson(session.setting(setting::savedViews));
        for (const auto& [name, view] : object.items())
            views[name] = savedViewFromJson(view);
    });
    return views;
}

std::string savedViewsSetting(const SavedViews& views) {
    nlohmann::json object = nlohmann::json::object();
    for (const auto& [name, view] : views)
        object[name] = savedViewJson(view);
    return dumpJson(object);
}

} // namespace rafter
