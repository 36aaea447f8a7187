#pragma once

#include "core/analysis/rows.h"
#include "core/device/catalogue.h"
#include "core/workload/words.h"

namespace rafter::test {

inline Row predicted(const std::string& words, const char* deviceId = "h100-sxm") {
    return predictRows({parseWorkload(words)}, {Catalogue::builtIn().get(deviceId)}).front();
}

inline Result timed(const std::string& words, double seconds, double spread = 0.01) {
    return {.workload = resolved(parseWorkload(words), recipeNamed("bf16")),
            .timing = Timing{seconds, spread, 20}};
}

inline Run runOf(const std::vector<Result>& results, Conditions conditions = {},
                 const char* deviceId = "h100-sxm") {
    Run run{{.deviceId = deviceId, .conditions = std::move(conditions)}};
    for (const Result& result : results)
        run.results.push_back(std::make_shared<const Result>(result));
    return run;
}

inline std::vector<Row> rowsOf(const Run& run) {
    return runRows(run, Catalogue::builtIn().find(run.info.deviceId));
}

} // namespace rafter::test
