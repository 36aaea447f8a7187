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

} // namespace

SharedScene hintScene(std::string hint) {
    return std::make_shared<const Scene>(emptyScene(std::move(hint)));
}

SharedScene buildScene(const SharedRows& rows, const FigureSpec& spec) {
    const SharedRows held = rows ? rows : std::make_shared<const std::vector<Row>>();
    Scene scene = sceneOfView(*held, spec);
    scene.name = nameOf(spec.view);
    scene.rows = held;
    return std::make_shared<const Scene>(std::move(scene));
}

} // namespace rafter
