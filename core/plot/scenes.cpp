#include "core/plot/scenes.h"

#include "core/plot/scene.h"

namespace rafter {
namespace {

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
    if (spec.colourBy == ColourBy::Run && viewOf(spec.view).offers(View::Colours) && spec.session)
        held = withReplacedResults(*held, spec);
    Scene scene = viewOf(spec.view).build(*held, spec);
    scene.name = nameOf(spec.view);
    scene.rows = held;
    return std::make_shared<const Scene>(std::move(scene));
}

} // namespace rafter
