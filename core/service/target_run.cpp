#include "core/service/target_run.h"

#include "core/base/text.h"
#include "core/quant/sqnr.h"
#include "core/runner/worker_client.h"
#include "core/service/resume.h"
#include "core/service/rows.h"
#include "core/service/sessions.h"
#include "core/service/workers.h"
#include "core/session/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <chrono>
#include <set>
#include <utility>

namespace rafter {
namespace {

std::string caseLabel(const Workload& workload) {
    return elided(labelOf(workload), 60) + (workload.recipe ? " in " + workload.recipe->name : "") +
           (workload.provider.empty() ? "" : " by " + elided(workload.provider, 24));
}

std::optional<std::string> whyNoSuchProvider(const Workload& workload, const Hello& hello) {
    if (workload.provider.empty() || isAmongProviders(workload.provider, hello.providers))
        return std::nullopt;
    if (hello.providers.empty())
        return hello.worker + " lists no providers: update it, or leave provider= out";
    return fmt::format("{} has no provider '{}', only {}", hello.worker,
                       elided(workload.provider, 40), joinText(hello.providers, ", "));
}

class TargetRun {
public:
    TargetRun(const Target& target, SharedMeasuring& shared)
        : m_shared(shared), m_order(shared.order), m_context(shared.context),
          m_worker(startWorker(target, shared.context)) {
        findDevice(target);
        m_outcome.run.info = {.startedAt = timestampNow(),
                              .deviceId = m_outcome.device.id,
                              .source = sourceOf(target),
                              .notes = m_order.note,
                              .conditions = conditionsOf(m_worker->hello(), m_order.options)};
        listCases();
        if (m_context.session)
            m_context.session([&](Session& session) { session.showDevice(m_outcome.device); });
        if (!m_order.budgetSeconds)
            addShapes(m_order.shapes, {}, m_order.analysis, m_context);
    }

    MeasuredRun run() {
        using enum MeasuredRun::Ending;
        try {
            measureCases();
        } catch (const Cancelled&) {
            m_outcome.ending = Interrupted;
        } catch (const WorkerUnavailable& error) {
            m_outcome.ending = WorkerLost;
            m_outcome.problem = error.what();
        } catch (const InputError& error) {
            m_outcome.ending = NotSaved;
            m_outcome.problem = error.what();
        }
        completeCases();
        return std::move(m_outcome);
    }

private:
    void findDevice(const Target& target) {
        auto [device, sessionId] =
            identifyTarget(target, m_worker->hello(), m_shared.before, m_context.environment);
        if (m_order.remeasuresRoofs || !findRoof(device, "dram")) {
            m_context.onNote("Measuring the roofs of " + device.name + ".");
            setMeasuredRoofs(device, m_worker->measureRoofs());
            try {
                if (findRoof(device, "dram"))
                    m_context.environment.rememberRoofs(device);
            } catch (const InputError& error) {
                m_context.onNote(std::string("The roofs will not be remembered. ") + error.what());
            }
        }
        m_outcome.device = std::move(device);
        m_outcome.device.id = std::move(sessionId);
    }

    Workload caseAt(std::size_t index) const {
        return resolved(m_shared.workloads[index],
                        m_shared.baseline.value_or(baselineRecipe(m_outcome.device)));
    }

    void listCases() {
        std::vector<Measurement>& cases = m_outcome.cases;
        cases.resize(m_shared.workloads.size());
        if (!m_order.resume)
            return;
        const RunInfo& run = m_outcome.run.info;
        const ReusableResults reusable =
            resultsToReuse(m_shared.before.runs, run, m_worker->hello().providers);
        std::size_t reused = 0;
        std::set<std::string> otherSources;
        for (std::size_t index = 0; index < cases.size(); ++index) {
            if (const auto found = reusable.find(resumeKey(caseAt(index)));
                found != reusable.end()) {
                cases[index] = found->second;
                otherSources.insert(found->second.run->source);
                ++reused;
            }
        }
        std::erase_if(otherSources,
                      [&](const std::string& source) { return isSameSource(source, run.source); });
        if (reused > 0)
            m_context.onNote(fmt::format("{} of {} cases on {} are in the session already.", reused,
                                         cases.size(), run.deviceId));
        if (!otherSources.empty())
            m_context.onNote(fmt::format("They include times of {} from {}, and not from {}.",
                                         run.deviceId, fmt::join(otherSources, " and "),
                                         run.source));
        const std::scoped_lock lock(m_shared.mutex);
        m_shared.caseCount -= reused;
    }

    void measureCases() {
        const auto start = std::chrono::steady_clock::now();
        for (std::size_t index = 0; index < m_outcome.cases.size(); ++index) {
            const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
            if (m_order.budgetSeconds && elapsed.count() > *m_order.budgetSeconds)
                return;
            if (m_outcome.cases[index].result)
                continue;
            const Workload workload = caseAt(index);
            announce(workload, elapsed.count());
            MeasureReply reply = measureCase(workload);
            if (!reply.trace.empty())
                m_outcome.traces.push_back(std::move(reply.trace));
            record(m_outcome.cases[index].result =
                       std::make_shared<const Result>(std::move(reply.result)));
        }
    }

    void announce(const Workload& workload, double elapsedSeconds) const {
        const std::scoped_lock lock(m_shared.mutex);
        const std::size_t done = m_shared.casesDone;
        if (m_order.budgetSeconds)
            m_context.progress(fmt::format("{} cases", done))(elapsedSeconds /
                                                              *m_order.budgetSeconds);
        else
            m_context.progress(
                fmt::format("{}/{} {}", done + 1, m_shared.caseCount, caseLabel(workload)))(
                static_cast<double>(done) / static_cast<double>(m_shared.caseCount));
    }

    MeasureReply measureCase(const Workload& workload) const {
        std::optional<std::string> reason = whyNoSuchProvider(workload, m_worker->hello());
        if (!reason)
            reason = whyUnsupported(workload, m_outcome.device);
        if (!reason)
            return m_worker->measure(workload, m_order.options, m_order.caseTimeoutSeconds);
        // Accuracy follows from the recipe alone, so it is known even where the kernel cannot run.
        return {{.workload = workload,
                 .status = Status::Unsupported,
                 .message = std::move(*reason),
                 .sqnrDb = sqnrDb(workload)}};
    }

    // Committed before it is reported, so whatever the user has seen is in the file.
    void record(const std::shared_ptr<const Result>& result) {
        const std::scoped_lock lock(m_shared.mutex);
        m_outcome.run.results.push_back(result);
        if (m_context.session) {
            m_context.session([&](Session& session) {
                session.addResult(m_outcome.run.info, result);
                if (result->status == Status::Ok && !std::exchange(m_hasTime, true)) {
                    keepExample(session);
                    dropDefaultDevices(session);
                    session.showDevice(m_outcome.device);
                }
            });
        }
        ++m_shared.casesDone;
        if (m_context.onResult && !m_order.budgetSeconds)
            m_context.onResult(fmt::format("[{}/{}] {} on {}", m_shared.casesDone,
                                           m_shared.caseCount, caseLabel(result->workload),
                                           m_outcome.device.id),
                               *result);
    }

    void completeCases() {
        constexpr std::array whyUnreached = {"the time was up", "interrupted",
                                             "the worker was lost",
                                             "the session could not be written"};
        const auto run = std::make_shared<const RunInfo>(m_outcome.run.info);
        for (std::size_t index = 0; index < m_outcome.cases.size(); ++index) {
            Measurement& each = m_outcome.cases[index];
            if (!each.result)
                each.result = std::make_shared<const Result>(
                    Result{caseAt(index), Status::Cancelled,
                           whyUnreached.at(static_cast<std::size_t>(m_outcome.ending))});
            if (!each.run)
                each.run = run;
        }
        if (!m_order.budgetSeconds)
            return;
        ShapeList reached;
        for (const auto& result : m_outcome.run.results)
            dropWordsWithoutEffect(reached.workloads.emplace_back(result->workload));
        addShapes(reached, {}, {}, m_context);
    }

    SharedMeasuring& m_shared;
    const MeasureOrder& m_order;
    const Context& m_context;
    std::unique_ptr<WorkerClient> m_worker;
    MeasuredRun m_outcome;
    bool m_hasTime = false;
};

} // namespace

MeasuredRun measureOnTarget(const Target& target, SharedMeasuring& shared) {
    return TargetRun(target, shared).run();
}

} // namespace rafter
