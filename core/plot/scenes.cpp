#include "core/plot/scenes.h"

#include "core/plot/views/builders.h"

namespace rafter {
namespace {

Scene sceneOfView(const std::vector<Row>& rows, const FigureSpec& spec) {
    switch (spec.view) {
    case ViewKind::Payoff:
        return payoffScene(rows, spec);
    case ViewKind::Sweep:
        return sweepScene(rows, spec);
    case ViewKind::Breakdown:
        return breakdownScene(rows, spec);
    case ViewKind::Accuracy:
        return accuracyScene(rows, spec);
    case ViewKind::Bandwidth:
        return bandwidthScene(rows, spec);
    case ViewKind::Roofline:
        break;
    }
    return rooflineScene(rows, spec);
}

// They follow the rows, whose indices thus stay as they are.
SharedRows withReplacedResults(const std::vector<Row>& rows, const FigureSpec& spec) {
    std::set<const Result*> latest;
    std::set<std::string> devices;
    for (const Row& row : rows) {
        latest.insert(row.result.get());
        devices.insert(row.device ? row.device->id : "");
    }
    auto all = std::make_shared<std::vector<Row>>(rows);
    for (Row& row : rowsOfRuns(spec.session->runs, spec.session->devices, spec.analysis)) {
        if (row.measuredSeconds() && !latest.contains(row.result.get()) && row.device &&
            devices.contains(row.device->id))
            all->push_back(std::move(row));
    }
    return all;
}

} // namespace

SharedScene hintScene(std::string hint) {
    return std::make_shared<const Scene>(emptyScene(std::move(hint)));
}

SharedScene buildScene(const SharedRows& rows, const FigureSpec& spec) {
    SharedRows held = rows ? rows : std::make_shared<const std::vector<Row>>();
    if (spec.colourBy == ColourBy::Run && !hasSubject(spec.view) && spec.session)
        held = withReplacedResults(*held, spec);
    Scene scene = sceneOfView(*held, spec);
    scene.name = nameOf(spec.view);
    scene.rows = held;
    return std::make_shared<const Scene>(std::move(scene));
}

} // namespace rafter
