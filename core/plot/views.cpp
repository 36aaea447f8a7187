#include "core/plot/views.h"

#include "core/plot/scene.h"

namespace rafter {

// Each is in a file of its name under views/.
Scene rooflineScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene timeScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene payoffScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene sweepScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene breakdownScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene accuracyScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene bandwidthScene(const std::vector<Row>& rows, const FigureSpec& spec);
Scene servingScene(const std::vector<Row>& rows, const FigureSpec& spec);

namespace {

const std::vector<View>& viewTable() {
    using enum View::Choice;
    // clang-format off
    static const std::vector<View> views = {
        {"roofline", "Roofline", "How near each workload comes to the hardware's limits", rooflineScene, Colours | Roofs | Points, 2},
        {"time", "Time", "Where the time of a step goes, from blocks to layers and their stages", timeScene, 0, 1},
        {"payoff", "Payoff", "A map of the shapes at which quantizing pays", payoffScene, Subject | Quantized | XAxis | YAxis, 5},
        {"sweep", "Sweep", "Speed-up, time or rate as the batch or another dimension grows", sweepScene, Subject | Quantized | XAxis | Metric | Colours, 4},
        {"breakdown", "Breakdown", "Where each recipe spends its time", breakdownScene, Subject, 3},
        {"accuracy", "Accuracy", "Estimates against measurements", accuracyScene, Colours | Points, 6},
        {"bandwidth", "Bandwidth", "Bandwidth against size, with the cache levels", bandwidthScene, Colours | Points, 7},
        {"serving", "Serving", "A whole model's tokens a second, for each device against each user", servingScene, Question, 0},
    };
    // clang-format on
    return views;
}

} // namespace

const View& viewOf(ViewKind kind) {
    return viewTable().at(static_cast<std::size_t>(kind));
}

std::vector<ViewKind> allViews() {
    std::vector<ViewKind> kinds(viewTable().size());
    for (std::size_t index = 0; index < kinds.size(); ++index)
        kinds[index] = static_cast<ViewKind>(index);
    return kinds;
}

ViewKind firstViewOf(const SessionData& session) {
    const bool onlyServes = session.entries.empty() && session.runs.empty() &&
                            !session.setting(setting::serving).empty();
    return onlyServes ? ViewKind::Serving : ViewKind::Roofline;
}

const Names& namesOf(ViewKind) {
    static const Names names = [] {
        Names all;
        for (const View& view : viewTable())
            all.push_back(view.name);
        return all;
    }();
    return names;
}

} // namespace rafter
