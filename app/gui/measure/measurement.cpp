#include "app/gui/measure/measurement.h"

#include "app/gui/common/text.h"
#include "core/base/text.h"
#include "core/io/write/chrome_trace.h"
#include "core/runner/resume.h"
#include "core/workload/words.h"

namespace rafter::gui {
namespace {

constexpr int mostNotes = 200;

auto alreadyMeasured(const std::vector<Run>& runs) {
    return [runs, done = std::optional<EarlierResults>()](const RunInfo& next,
                                                          const Workload& workload) mutable {
        if (!done)
            done = resultsToReuse(runs, next);
        return done->contains(toWords(workload));
    };
}

MeasureJob jobFor(const MeasurePlan& plan, const SessionData& session) {
    MeasureJob job{.target = plan.target, .options = plan.options};
    joinSession(job, session);
    job.baseline = analysisOf(session).baseline;
    if (plan.scope == Scope::Roofs) {
        job.roofs = RoofPolicy::Always;
        return job;
    }
    for (const Entry& entry : session.entries) {
        if (plan.scope != Scope::Selected || plan.selected.contains(entry.id))
            job.workloads.push_back(entry.workload);
    }
    if (plan.imported)
        job.workloads.insert(job.workloads.end(), plan.imported->begin(), plan.imported->end());
    if (job.workloads.empty())
        throw InputError("There is nothing to measure. Add workloads first.");
    if (plan.scope == Scope::Missing)
        job.skip = alreadyMeasured(session.runs);
    return job;
}

class Recorder {
public:
    Recorder(const MeasurePlan& plan, SessionStore& store, const JobControl& control)
        : m_plan(plan), m_store(store), m_control(control) {}

    MeasureEvents events() {
        return {
            .onNote = [this](const std::string& text) { note(toQt(text)); },
            .onStarted = [this](const Device& device, const RunInfo& run) { start(device, run); },
            .onCase =
                [this](std::size_t index, std::size_t total, const Workload& workload) {
                    m_fraction = static_cast<double>(index) / static_cast<double>(total);
                    m_control.report(m_fraction, QString("%1 of %2, ").arg(index + 1).arg(total) +
                                                     toQt(elided(labelOf(workload), 40)));
                },
            .onResult = [this](const std::shared_ptr<const Result>& result) { record(result); },
            .onTrace = [this](const std::vector<TraceEvent>& trace) { m_traces.push_back(trace); }};
    }

    void writeTrace() const {
        if (!m_traces.empty())
            writeChromeTrace(m_plan.tracePath, {{outcome.device.name, m_traces}});
    }

    MeasureOutcome outcome;

private:
    void note(const QString& text) {
        m_control.report(m_fraction, text);
        keepNote(text);
    }

    void keepNote(const QString& text) {
        if (outcome.notes.size() < mostNotes && !outcome.notes.contains(text))
            outcome.notes << text;
    }

    void start(const Device& device, const RunInfo& run) {
        outcome.device = device;
        m_run = run;
        m_store.changeAndWait([&](Session& session) {
            session.showDevice(device);
            if (m_plan.imported)
                session.addMissingWorkloads(*m_plan.imported);
        });
    }

    void record(const std::shared_ptr<const Result>& result) {
        const bool firstTime = result->status == Status::Ok && !outcome.counts.contains(Status::Ok);
        m_store.changeAndWait([&](Session& session) {
            session.addResult(m_run, result);
            if (firstTime) {
                keepExample(session);
                dropDefaultDevices(session);
                session.showDevice(outcome.device);
            }
        });
        outcome.runId = m_run.id;
        ++outcome.counts[result->status];
        if (!result->warnings.empty() && outcome.warnedCount++ == 0)
            outcome.firstWarning = toQt(result->warnings.front());
        if (result->status == Status::Ok)
            return;
        keepNote(toQt(nameOf(result->status) + ": " + result->message));
        if (outcome.firstProblem.isEmpty())
            outcome.firstProblem = toQt(result->message);
    }

    const MeasurePlan& m_plan;
    SessionStore& m_store;
    const JobControl& m_control;
    RunInfo m_run;
    double m_fraction = 0;
    std::vector<std::vector<TraceEvent>> m_traces;
};

} // namespace

MeasureOutcome measureIntoSession(const MeasurePlan& plan, SessionStore& store,
                                  const JobControl& control) {
    Recorder recorder(plan, store, control);
    try {
        MeasureJob job;
        store.changeAndWait([&](const Session& session) {
            if (session.isReadOnly())
                throw InputError("This session is read-only. Save a copy of it to measure.");
            job = jobFor(plan, session.data());
        });
        try {
            measureWorkloads(job, recorder.events(), control.stop);
        } catch (const Cancelled&) {
            recorder.outcome.stopped = true;
        }
        recorder.writeTrace();
    } catch (const std::exception& error) {
        recorder.outcome.error = error.what();
        recorder.outcome.workerMissing = dynamic_cast<const WorkerMissing*>(&error) != nullptr;
    }
    store.catchUp();
    return recorder.outcome;
}

} // namespace rafter::gui
