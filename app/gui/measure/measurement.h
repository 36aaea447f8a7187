#pragma once

#include "app/gui/common/jobs.h"
#include "app/gui/document/document.h"
#include "core/runner/measure.h"

namespace rafter::gui {

enum class Scope { All, Selected, Missing, Roofs };

struct MeasurePlan {
    Target target;
    Scope scope = Scope::All;
    MeasureOptions options;
    EntryIds selected;
    SharedWorkloads imported; // of imported rows, which have no entry; may be null
    std::filesystem::path tracePath;
};

struct MeasureOutcome {
    std::int64_t runId = 0; // 0 if there was no result
    Device device;
    std::map<Status, std::size_t> counts;
    QStringList notes; // the worker's, and each reason why a case has no time
    QString firstProblem;
    std::size_t warnedCount = 0; // results with throttled clocks, noisy samples or the like
    QString firstWarning;
    QString error;
    bool workerMissing = false;
    bool stopped = false;
};

// Measures on the calling thread. Each result is on disk before the next case starts.
MeasureOutcome measureIntoSession(const MeasurePlan& plan, SessionStore& store,
                                  const JobControl& control);

} // namespace rafter::gui
