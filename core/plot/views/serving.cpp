#include "core/service/serving.h"
#include "core/advice/recommendation.h"
#include "core/advice/serving_answer.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/device_identity.h"
#include "core/plot/scene.h"
#include "core/plot/views/axes.h"
#include "core/plot/views/series.h"

#include <fmt/format.h>

namespace rafter {
namespace {

// The records that differ only in their batch.
struct ServingLine {
    std::string name;
    std::vector<const ServingRecord*> records;
};

Xy placeOf(const ServingRecord& record) {
    return {record.tokensPerUserSecond(), record.tokensPerDeviceSecond()};
}

std::vector<ServingLine> servingLinesOf(const Serving& serving) {
    std::vector<ServingLine> lines;
    const std::vector<std::string> names = distinctSettings(serving);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const ServingRecord& record = serving.records[index];
        if (!record.isUsable())
            continue;
        const auto known = std::ranges::find(lines, names[index], &ServingLine::name);
        (known == lines.end() ? lines.emplace_back(names[index]) : *known)
            .records.push_back(&record);
    }
    for (ServingLine& line : lines)
        std::ranges::stable_sort(line.records, {},
                                 [](const ServingRecord* record) { return record->setting.batch; });
    return lines;
}

std::optional<Probe> probeServing(const Serving& serving, Xy pointer) {
    const auto distance = [&](const ServingRecord& record) {
        return record.isUsable() ? std::hypot(std::log(placeOf(record).x / pointer.x),
                                              std::log(placeOf(record).y / pointer.y) / 2)
                                 : HUGE_VAL;
    };
    const ServingRecord& nearest = *std::ranges::min_element(serving.records, {}, distance);
    if (distance(nearest) > 0.15)
        return std::nullopt;
    return Probe{describeSetting(nearest, serving), placeOf(nearest)};
}

// A recipe has its colour, and the lines of one recipe differ in tails and dashes.
class LineDrawing {
public:
    explicit LineDrawing(Scene& scene) : m_scene(scene) {}

    void add(const ServingLine& line, bool namesBatches) {
        const ServingRecord& first = *line.records.front();
        const std::string recipe = first.setting.recipe->label();
        const std::size_t variant = m_linesOfRecipe[recipe]++;
        MarkerStyle style = styleOfRecipe({.recipe = first.setting.recipe});
        style.hollow = true;
        style.tail = static_cast<std::uint8_t>(variant);
        const auto dash = static_cast<Dash>(variant % 3);
        Panel& panel = m_scene.panels.front();
        Curve curve{.ink = style.ink, .width = 1.8, .dash = dash};
        for (const ServingRecord* record : line.records) {
            const Xy at = placeOf(*record);
            const double seconds = record->request.total();
            const std::string batch = fmt::format("batch={}", record->setting.batch);
            curve.points.push_back(at);
            panel.totals.push_back({at, style});
            if (namesBatches)
                panel.annotations.push_back(
                    {at, record == &first ? batch : std::to_string(record->setting.batch),
                     Ink::Muted, Anchor::TextNearby});
            m_scene.records.push_back({.kind = "curve",
                                       .series = line.name,
                                       .name = batch,
                                       .device = record->device->id,
                                       .source = "estimate",
                                       .x = at.x,
                                       .y = at.y,
                                       .low = at.y * seconds / record->highLatencySeconds(),
                                       .high = at.y * seconds / record->lowLatencySeconds()});
            perUser.include(at.x * (namesBatches ? 1.15 : 1));
            perUser.include(at.x);
            perDevice.include(at.y);
        }
        panel.curves.push_back(std::move(curve));
        m_scene.legend.push_back({line.name, Swatch::MarkedLine, style, dash});
    }

    Extent perUser;
    Extent perDevice;

private:
    Scene& m_scene;
    std::map<std::string, std::size_t> m_linesOfRecipe;
};

// A folder's config is known by the folder.
std::string modelTitleOf(const std::filesystem::path& name) {
    const std::filesystem::path path = (name / "").parent_path();
    if (path.filename() == "config.json" && path.has_parent_path())
        return path.parent_path().filename();
    return path.extension() == ".json" ? path.stem() : path.filename();
}

Names servingNotes(const Serving& serving) {
    double widest = 0;
    std::size_t leftOut = 0;
    for (const ServingRecord& record : serving.records) {
        widest = std::max(widest, record.isUsable() ? record.spread : 0);
        leftOut += record.isUsable() ? 0 : 1;
    }
    Names notes = serving.warnings;
    notes.push_back(fmt::format(
        "Estimated, not measured; the 80% intervals reach ±{:.0f}%.{}", 100 * std::sinh(widest),
        leftOut == 0 ? ""
                     : fmt::format(" Left out: {} that cannot run or fit in memory.",
                                   countOf(leftOut, "setting"))));
    return notes;
}

} // namespace

Scene servingScene(const std::vector<Row>&, const FigureSpec& spec) {
    const std::optional<ServingQuestion> question =
        spec.session ? servingQuestionOf(*spec.session) : std::nullopt;
    if (!question)
        return emptyScene("Add a language model's config.json, or run `rafter serving` with "
                          "--session, to see its tokens a second.");
    std::vector<Device> devices = servingDevicesOf(*spec.session);
    std::erase_if(devices, [&](const Device& device) {
        return !spec.filter[Facet::Device].shows(device.id);
    });
    if (devices.empty())
        return emptyScene("Choose a GPU to serve the model on.");
    std::shared_ptr<const Serving> serving;
    try {
        Serving all = estimateServing(*question, devices, spec.analysis);
        // Its question may name recipes that no row has, and the filter cannot bring those back.
        std::erase_if(all.records, [&](const ServingRecord& record) {
            const std::string label = record.setting.recipe->label();
            return !spec.filter[Facet::Recipe].shows(label) &&
                   std::ranges::count(spec.index->values(Facet::Recipe), label) > 0;
        });
        if (all.records.empty())
            return emptyScene("The filter hides every recipe.");
        serving = std::make_shared<Serving>(std::move(all));
    } catch (const InputError& error) {
        return emptyScene(error.what());
    }
    if (!bestSettingOf(*serving))
        return emptyScene(servingAnswer(*serving));
    constexpr std::size_t mostLines = 24;
    const std::vector<ServingLine> lines = servingLinesOf(*serving);
    if (lines.size() > mostLines)
        return emptyScene(fmt::format("These words give {} lines, and a plot holds {}. List fewer "
                                      "values of any word but batch.",
                                      formatCount(static_cast<double>(lines.size())), mostLines));
    Scene scene{.title =
                    fmt::format("Serving {} on {}", elided(modelTitleOf(serving->modelName), 60),
                                devices.size() > 1 ? countOf(devices.size(), "GPU type")
                                                   : fullName(devices.front())),
                .subtitle = commonSetting(*serving),
                .findings = {servingAnswer(*serving)},
                .notes = servingNotes(*serving)};
    scene.panels.emplace_back().probe = [serving](Xy at) { return probeServing(*serving, at); };
    LineDrawing drawing(scene);
    // The batches are named along the line that lies furthest right, where there is room.
    const auto quickest = std::ranges::max_element(lines, {}, [](const ServingLine& line) {
        return line.records.front()->tokensPerUserSecond();
    });
    for (const ServingLine& line : lines)
        drawing.add(line, &line == &*quickest);
    scene.x = logAxis("Tokens a second for each user", "tokens_per_user_second", drawing.perUser);
    scene.y =
        logAxis("Tokens a second for each device", "tokens_per_device_second", drawing.perDevice);
    return scene;
}

SharedScene advisedServingScene(const Advice& advice, const SharedRows& rows, FigureSpec spec) {
    // A question that the session keeps is the Serving view's, and may be about another split.
    SessionData model{spec.session->entries, spec.session->devices, {}, {}, spec.session->settings};
    model.settings.erase(setting::serving);
    std::optional<ServingQuestion> question = servingQuestionOf(model);
    const std::vector<Recommendation> ranked = recommendationsOf(advice);
    if (!question || ranked.empty())
        return hintScene("");
    const Device& device = *ranked.front().advice->device;
    Names recipes{spec.analysis.baselineOn(device).name};
    if (const std::optional<Recipe>& advised = ranked.front().choice.recipe())
        addOnce(recipes, advised->name);
    std::erase_if(question->words, [](const Word& word) { return word.key == "recipe"; });
    question->words.push_back({"recipe", joinText(recipes, ",")});
    model.settings[setting::serving] = servingSetting(*question);
    model.shownDeviceIds = {device.id};
    spec.session = std::make_shared<SessionData>(std::move(model));
    spec.view = ViewKind::Serving;
    spec.filter = {};
    return buildScene(rows, spec);
}

} // namespace rafter
