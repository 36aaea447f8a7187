#include "app/cli/session_rows.h"

#include "app/cli/common_options.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/service/rows.h"
#include "core/service/sessions.h"

namespace rafter {

SessionData sessionFrom(const Arguments& arguments) {
    if (arguments.positional.size() != 1)
        throw InputError("Name one session, such as work.rafter.");
    return readSession(arguments.positional.front());
}

std::vector<Option> sessionRowOptions() {
    return joinOptions(
        {{{"--run", "N", "Show this run's results instead of the latest result of each workload"}},
         deviceOptions(),
         analysisOptions()});
}

std::vector<Row> sessionRowsFrom(SessionData& session, const Arguments& arguments) {
    const AnalysisOptions analysis =
        settle(&session, overridesFrom(arguments), *arguments.environment);
    if (const auto run = arguments.value("--run")) {
        if (arguments.has("--device"))
            throw InputError("A run has its own device, so --device cannot go with --run.");
        if (!parseInteger(*run))
            throw InputError("--run takes a run's number, not '" + elided(*run, 40) + "'.");
        return rowsOfRun(session, parseInteger(*run).value(), analysis);
    }
    if (arguments.has("--device"))
        showOnly(session, devicesFrom(arguments, &session));
    return sessionRows(session, analysis);
}

} // namespace rafter
