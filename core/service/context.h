#pragma once

#include "core/analysis/row.h"
#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/protocol/session_data.h"
#include "core/service/environment.h"

#include <stop_token>

namespace rafter {

class Session;

using SessionChange = std::function<void(Session& session)>;
// Runs a change on the caller's open session, one at a time, and returns once it is on disk.
using SessionPort = std::function<void(const SessionChange& change)>;

// What the command line or the window gives every service. The handlers may be called on other
// threads.
struct Context {
    Environment& environment;
    SessionPort session; // empty if nothing is to be kept
    std::stop_token stop;

    std::function<void(const std::string& text)> onNote = [](const std::string&) {};
    std::function<void(double fraction, const std::string& label)> onProgress;
    // `label` names the case and its place in the run. By then the result is in the session.
    std::function<void(const std::string& label, const Result& result)> onResult;
    // Asked when a target lacks its worker, and ssh could copy one there.
    std::function<bool(const std::string& problem)> mayCopyWorker;
    // Asked before cases that are expected to take over a minute. Returning false cancels them.
    std::function<bool(std::size_t cases, double seconds, const Device& device)> mayTakeLong;

    void note(const Names& texts) const;
    Progress progress(std::string label) const; // which throws Cancelled after a stop
};

// The options that the user gave for this request. Those left unset come from the session.
struct AnalysisOverrides {
    std::optional<std::optional<Recipe>> baseline; // set but empty: each device's own
    std::optional<EstimateModel> model;
    std::optional<bool> fusePrevious;
    std::optional<std::optional<Library>> library; // set but empty: each device's own
};

// Takes each option from the overrides, else from the session, else from the default. No other code
// decides this.
AnalysisOptions settle(const SessionData* session, const AnalysisOverrides& overrides,
                       Environment& environment);
AnalysisOptions settle(const AnalysisOverrides& overrides,
                       const Context& context); // with its session

// Makes the overrides the session's settings, so that it later shows what was printed.
void keepOverrides(Session& session, const AnalysisOverrides& overrides, const Context& context);

} // namespace rafter
