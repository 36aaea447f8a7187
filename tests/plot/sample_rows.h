#pragma once

#include "core/device/catalogue.h"
#include "core/plot/scene.h"
#include "core/workload/suites.h"
#include "tests/support/support.h"

#include <QApplication>

namespace rafter::test {

inline void startApplication() {
    static int count = 1;
    static char name[] = "plot_test";
    static char* arguments[] = {name, nullptr};
    if (!QCoreApplication::instance())
        new QApplication(count, arguments);
}

inline Device catalogued(const std::string& id = "h100-sxm") {
    return Catalogue::builtIn().get(id);
}

inline SharedRows shareRows(std::vector<Row> rows) {
    return std::make_shared<const std::vector<Row>>(std::move(rows));
}

inline SharedRows predicted(const std::string& words,
                            const std::vector<Device>& devices = {catalogued()}) {
    return shareRows(predictRows(parseWorkloads(words), devices));
}

// Test input: the times are made up.
inline Result timedResult(const std::string& words, double seconds) {
    return {.workload = resolved(parseWorkload(words), recipeNamed("bf16")),
            .timing = Timing{seconds, 0.01, 20},
            .provider = "test"};
}

inline SharedRows timedRows(const std::vector<Result>& results,
                            const Device& device = catalogued()) {
    Run run{{.id = 1, .deviceId = device.id, .conditions = {{"cache", "cold"}}}};
    for (const Result& result : results)
        run.results.push_back(std::make_shared<const Result>(result));
    return shareRows(runRows(run, &device));
}

inline SharedRows resnetRows() {
    return shareRows(
        predictRows(expandRows(suiteRows("resnet50"), {{"recipe", "bf16,int8"}}), {catalogued()}));
}

inline const Panel& onlyPanel(const SharedScene& scene) {
    EXPECT_EQ(scene->panels.size(), 1U) << scene->hint;
    return scene->panels.at(0);
}

inline std::vector<std::string> lineLabels(const SharedScene& scene) {
    std::vector<std::string> labels;
    for (const Curve& curve : onlyPanel(scene).curves) {
        if (!curve.label.empty())
            labels.push_back(curve.label);
    }
    return labels;
}

} // namespace rafter::test
