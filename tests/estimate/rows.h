#pragma once

#include "core/analysis/rows.h"
#include "core/device/catalogue.h"
#include "core/workload/words.h"
#include "tests/support/support.h"

namespace rafter::test {

inline std::shared_ptr<const Device> catalogued(const std::string& id) {
    static const Catalogue catalogue = Catalogue::builtIn();
    return std::make_shared<const Device>(catalogue.get(id));
}

inline Row predicted(const std::string& words, const std::string& id = "h100-sxm",
                     const AnalysisOptions& options = {}) {
    return predictRow(parseWorkload(words), catalogued(id), options);
}

inline double estimated(const std::string& words, const std::string& id = "h100-sxm") {
    return predicted(words, id).estimate.value().seconds;
}

// A result made up for a test, in bf16's types.
inline std::shared_ptr<const Result> timedResult(const std::string& words, double seconds,
                                                 double spread = 0.01) {
    return std::make_shared<const Result>(
        Result{.workload = resolved(parseWorkload(words), recipeNamed("bf16")),
               .timing = Timing{seconds, spread, 20},
               .provider = "test"});
}

} // namespace rafter::test
