#include "app/gui/files/examples.h"

#include "app/gui/document/document.h"
#include "core/base/resources.h"
#include "core/io/read/measurements.h"
#include "core/session/imports.h"
#include "core/workload/suites.h"

namespace rafter::gui {

std::vector<Example> allExamples() {
    std::vector<Example> examples{{"Llama 3.1 8B in bf16 and fp8", "examples/llm-layers.txt"},
                                  {"ResNet-50, measured on a CPU", "examples/resnet50-cpu.json"}};
    std::erase_if(examples, [](const Example& example) { return !findResource(example.resource); });
    return examples;
}

Session exampleSession(const Example& example) {
    const std::string_view text = findResource(example.resource).value();
    const bool predicted = example.resource.ends_with(".txt");
    Session session = predicted ? emptySession() : Session::untitled();
    session.setSetting(setting::example, example.title);
    if (predicted) {
        session.addMissingWorkloads(expandRows(readWordLines(text, example.title), {}));
    } else {
        addToSession(session, readMeasurements(Source::pasted(std::string(text), example.title),
                                               Catalogue::builtIn()));
    }
    return session;
}

Session emptySession() {
    Session session = Session::untitled();
    session.showDevice(Catalogue::builtIn().get("h100-sxm"));
    session.setSetting(setting::defaultDevices, "1");
    return session;
}

} // namespace rafter::gui
