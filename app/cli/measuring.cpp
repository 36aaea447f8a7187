#include "app/cli/measuring.h"

#include "app/cli/session_writing.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runner/resume.h"
#include "core/session/session.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <set>

namespace rafter {
namespace {

using SharedResult = std::shared_ptr<const Result>;

// What the jobs of one command share. The mutex guards all of it.
struct SharedMeasuring {
    const Arguments& arguments;
    std::size_t jobCount = 0;
    std::optional<Session> session;
    std::mutex mutex;
    ProgressBar bar;
    std::size_t casesDone = 0;
    std::size_t caseCount = 0;
    std::stop_source stop;
};

std::string caseLabel(const Workload& workload) {
    return elided(labelOf(workload), 60) + (workload.recipe ? " in " + workload.recipe->name : "");
}

// One job, on its own thread.
class JobRecorder {
public:
    JobRecorder(MeasureJob job, SharedMeasuring& shared) : m_job(std::move(job)), m_shared(shared) {
        if (shared.session)
            joinSession(m_job, shared.session->data());
    }

    MeasuredRun run() {
        if (m_shared.arguments.has("--resume"))
            m_job.skip = [this](const RunInfo& run, const Workload& workload) {
                return isReusable(run, workload);
            };
        try {
            measureOrOfferWorker();
        } catch (const Cancelled&) {
            if (!m_started)
                throw;
            m_outcome.interrupted = true;
        } catch (const WorkerUnavailable& error) {
            // The other targets may take hours.
            if (!m_started && m_shared.jobCount > 1)
                printNote(error.what());
            if (!m_started)
                throw;
            m_outcome.lostBecause = error.what();
        } catch (const InputError& error) {
            if (m_outcome.run.results.empty())
                throw;
            m_outcome.unsavedBecause = error.what();
        }
        putInJobOrder();
        return std::move(m_outcome);
    }

private:
    void measureOrOfferWorker() {
        const MeasureEvents events{
            .onNote = printNote,
            .onStarted = [this](const Device& device, const RunInfo& run) { start(device, run); },
            .onCase = [this](std::size_t, std::size_t,
                             const Workload& workload) { announce(workload); },
            .onResult = [this](const SharedResult& result) { record(result); },
            .onTrace =
                [this](const std::vector<TraceEvent>& trace) {
                    m_outcome.traces.push_back(trace);
                }};
        withWorkerOnOffer(m_job.target, m_shared.arguments,
                          [&] { measureWorkloads(m_job, events, m_shared.stop.get_token()); });
    }

    bool isReusable(const RunInfo& run, const Workload& workload) {
        const std::lock_guard lock(m_shared.mutex);
        if (!m_reusable)
            m_reusable = resultsToReuse(m_shared.session->data().runs, run);
        const auto found = m_reusable->find(toWords(workload));
        if (found == m_reusable->end())
            return false;
        ++m_reusedCount;
        if (const std::string& source = found->second.run->source; source != run.source)
            m_otherSources.insert(source);
        return true;
    }

    const Recipe& baseline() const {
        return m_job.baseline ? *m_job.baseline : baselineRecipe(m_outcome.device);
    }

    void start(const Device& device, const RunInfo& run) {
        const std::lock_guard lock(m_shared.mutex);
        m_started = true;
        m_outcome.device = device;
        m_outcome.run.info = run;
        m_outcome.run.info.notes = m_shared.arguments.value("--note").value_or("");
        m_shared.caseCount -= m_reusedCount;
        if (m_reusedCount > 0)
            printNote(fmt::format("{} of {} cases on {} are in the session already.", m_reusedCount,
                                  m_job.workloads.size(), device.id));
        if (!m_otherSources.empty())
            printNote(fmt::format("They include times of {} from {}, and not from {}.", device.id,
                                  fmt::join(m_otherSources, " and "), run.source));
        if (!m_shared.session)
            return;
        m_shared.session->showDevice(device);
        m_shared.session->addMissingWorkloads(withBaseline(m_job.workloads, m_job.baseline));
    }

    void announce(const Workload& workload) {
        const std::lock_guard lock(m_shared.mutex);
        m_shared.bar.show(static_cast<double>(m_shared.casesDone) /
                              static_cast<double>(m_shared.caseCount),
                          fmt::format("{}/{} {}", m_shared.casesDone + 1, m_shared.caseCount,
                                      caseLabel(workload)));
    }

    // Committed before it is reported, so whatever the user has seen is in the file.
    void record(const SharedResult& result) {
        const std::lock_guard lock(m_shared.mutex);
        m_outcome.run.results.push_back(result);
        if (m_shared.session)
            m_shared.session->addResult(m_outcome.run.info, result);
        ++m_shared.casesDone;
        if (!stderrIsTerminal())
            printNote(fmt::format("[{}/{}] {} on {}: {}", m_shared.casesDone, m_shared.caseCount,
                                  caseLabel(result->workload), m_outcome.device.id,
                                  result->timing ? formatSeconds(result->timing->medianSeconds)
                                                 : nameOf(result->status)));
    }

    // Fresh results, reused ones, and a `cancelled` one for each case that was never reached.
    void putInJobOrder() {
        const std::vector<SharedResult> fresh = std::exchange(m_outcome.run.results, {});
        auto next = fresh.begin();
        for (const Workload& given : m_job.workloads) {
            const Workload workload = resolved(given, baseline());
            if (m_reusable && m_reusable->contains(toWords(workload))) {
                const EarlierResult& earlier = m_reusable->at(toWords(workload));
                m_outcome.earlierRuns[earlier.result.get()] = earlier.run;
                m_outcome.run.results.push_back(earlier.result);
            } else if (next != fresh.end()) {
                m_outcome.run.results.push_back(*next++);
            } else {
                m_outcome.run.results.push_back(std::make_shared<const Result>(
                    Result{workload, Status::Cancelled,
                           m_outcome.interrupted           ? "interrupted"
                           : m_outcome.lostBecause.empty() ? "the session could not be written"
                                                           : "the worker was lost"}));
            }
        }
    }

    MeasureJob m_job;
    SharedMeasuring& m_shared;
    MeasuredRun m_outcome;
    bool m_started = false;
    std::optional<EarlierResults> m_reusable;
    std::size_t m_reusedCount = 0;
    std::set<std::string> m_otherSources; // of the reused results
};

} // namespace

std::vector<Option> timingOptions() {
    return {{"--cache",
             "MODE",
             "cold (the default) rotates buffers through more than the cache holds",
             {"cold", "warm"}},
            {"--sustained", "",
             "Time under several seconds of continuous load, where power limits decide"},
            {"--deadline", "SECONDS",
             "Stop sampling a case after this long, even if its median has not settled"}};
}

MeasureOptions timingFrom(const Arguments& arguments) {
    const std::optional<double> deadlineSeconds = arguments.number("--deadline");
    if (deadlineSeconds && *deadlineSeconds <= 0)
        throw InputError("--deadline must be above 0.");
    return {arguments.value("--cache") == "warm" ? CacheMode::Warm : CacheMode::Cold,
            arguments.has("--sustained"), arguments.has("--trace"), deadlineSeconds.value_or(0)};
}

std::vector<MeasuredRun> measureWithProgress(const std::vector<MeasureJob>& jobs,
                                             const Arguments& arguments) {
    SharedMeasuring shared{arguments, jobs.size()};
    if (const auto path = arguments.value("--session"))
        shared.session = Session::open(*path, Session::Access::Create);
    else if (arguments.has("--resume"))
        throw InputError("--resume needs the --session that holds the earlier results.");
    const std::stop_callback onInterrupt(interruptToken(), [&] { shared.stop.request_stop(); });

    std::vector<JobRecorder> recorders;
    recorders.reserve(jobs.size());
    for (const MeasureJob& job : jobs) {
        recorders.emplace_back(job, shared);
        shared.caseCount += job.workloads.size();
    }
    std::vector<std::future<MeasuredRun>> running;
    running.reserve(jobs.size());
    for (JobRecorder& recorder : recorders)
        running.push_back(std::async(std::launch::async, &JobRecorder::run, &recorder));

    std::vector<MeasuredRun> runs;
    for (std::future<MeasuredRun>& job : running) {
        try {
            runs.push_back(job.get());
        } catch (const WorkerUnavailable&) {
            if (jobs.size() == 1)
                throw;
        } catch (const Cancelled&) {
            if (runs.empty() && &job == &running.back())
                throw;
        } catch (...) {
            shared.stop.request_stop();
            throw;
        }
    }
    if (runs.empty())
        throw WorkerUnavailable("None of the targets could be used.");
    // Listing a large sweep takes seconds, in which the user would press Ctrl-C again.
    if (interruptToken().stop_requested())
        printNote("Stopped measuring. The results follow.");
    return runs;
}

MeasuredRun measureWithProgress(const MeasureJob& job, const Arguments& arguments) {
    return std::move(measureWithProgress(std::vector{job}, arguments).front());
}

int noteEarlyEnd(const MeasuredRun& run, const Arguments& arguments) {
    if (!run.unsavedBecause.empty()) {
        printNote(run.unsavedBecause + " The last result is only in the output.");
        return exitBadInput;
    }
    if (!run.interrupted && run.lostBecause.empty())
        return exitDone;
    printNote((run.interrupted ? "Interrupted." : run.lostBecause) +
              (arguments.has("--session")
                   ? " The results so far are saved; --resume measures the rest."
                   : ""));
    return run.interrupted ? exitInterrupted : exitCaseFailed;
}

} // namespace rafter
