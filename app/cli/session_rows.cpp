#include "app/cli/session_rows.h"

#include "app/cli/common_options.h"
#include "app/cli/session_writing.h"
#include "core/analysis/session_settings.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/session/session.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// The session's own device where it has one, since that carries the roofs of its measurements.
void showOnly(SessionData& session, const Arguments& arguments) {
    session.shownDeviceIds.clear();
    for (const std::string& list : arguments.values("--device")) {
        for (const std::string_view id : splitText(list, ',')) {
            if (deviceWithId(session.devices, id)) {
                session.shownDeviceIds.emplace_back(id);
                continue;
            }
            Arguments one = arguments;
            one.options["--device"] = {std::string(id)};
            for (const Device& named : devicesFrom(one)) {
                Device device = keepingMeasuredRoofs(named, session);
                session.shownDeviceIds.push_back(device.id);
                putById(session.devices, std::move(device));
            }
        }
    }
    std::erase_if(session.runs, [&](const Run& run) {
        return std::ranges::find(session.shownDeviceIds, run.info.deviceId) ==
               session.shownDeviceIds.end();
    });
}

} // namespace

SessionData sessionFrom(const Arguments& arguments) {
    if (arguments.positional.size() != 1)
        throw InputError("Name one session, such as work.rafter.");
    return Session::open(arguments.positional.front(), Session::Access::Read).data();
}

std::vector<Row> rowsOfRun(const SessionData& session, std::int64_t runId,
                           const AnalysisOptions& options) {
    const auto run = std::ranges::find(session.runs, runId,
                                       [](const Run& candidate) { return candidate.info.id; });
    if (run == session.runs.end())
        throw InputError(fmt::format(
            "There is no run {}: the session has {}, which `rafter show FILE --runs` lists.", runId,
            countOf(session.runs.size(), "run")));
    return rowsOfRuns({&*run, 1}, session.devices, options);
}

std::vector<Option> sessionRowOptions() {
    return joinOptions(
        {{{"--run", "N", "Only this run's results, and not the latest of each workload"}},
         deviceOptions(),
         analysisOptions()});
}

std::vector<Row> sessionRowsFrom(SessionData& session, const Arguments& arguments) {
    const AnalysisOptions analysis = analysisFrom(arguments, analysisOf(session));
    if (const auto run = arguments.value("--run")) {
        if (arguments.has("--device"))
            throw InputError("A run has its own device, so --device cannot go with --run.");
        if (!parseInteger(*run))
            throw InputError("--run takes a run's number, not '" + elided(*run, 40) + "'.");
        return rowsOfRun(session, parseInteger(*run).value(), analysis);
    }
    if (arguments.has("--device"))
        showOnly(session, arguments);
    return sessionRows(session, analysis);
}

} // namespace rafter
