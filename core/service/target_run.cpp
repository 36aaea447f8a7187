#include "core/service/target_run.h"

#include "core/base/text.h"
#include "core/service/resume.h"
#include "core/service/rows.h"
#include "core/service/sessions.h"
#include "core/service/target_workers.h"
#include "core/service/time_left.h"
#include "core/service/workers.h"
#include "core/session/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/analysis/baselines.h"
#include "core/service/rounds.h"
#include <array>
#include <chrono>
#include <set>
#include <utility>

namespace rafter {
namespace {

std::string caseLabel(const Workload& workload) {
    return elided(labelOf(workload), 60) +
           (workload.recipe ? " in " + workload.recipe->label() : "") +
           (workload.provider.empty() ? "" : " by " + elided(workload.provider, 24));
}

class TargetRun {
public:
    TargetRun(const Target& target, SharedMeasuring& shared)
        : m_shared(shared), m_order(shared.order), m_context(shared.context),
          m_workers(target, shared.workloads, shared.context) {
        findDevice(target);
        m_outcome.run.info = {.startedAt = timestampNow(),
                              .deviceId = m_outcome.device.id,
                              .source = sourceOf(target),
                              .notes = m_order.note,
                              .conditions = conditionsOf(m_workers.hello(), m_order.options)};
        listCases();
        expectDurations();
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
            identifyTarget(target, m_workers.hello(), m_shared.before, m_context.environment);
        if (m_order.remeasuresRoofs || !findRoof(device, "dram") || lacksW4a8Roof(device))
            measureRoofs(device);
        m_outcome.device = std::move(device);
        m_outcome.device.id = std::move(sessionId);
    }

    // Roofs that were remembered before that recipe existed would put its kernel above them.
    bool lacksW4a8Roof(const Device& device) const {
        return device.isCpu() && !findRoof(device, "w4a8") &&
               std::ranges::any_of(m_shared.workloads, [](const Workload& each) {
                   return each.isProduct() && each.recipe && each.recipe->name == "w4a8";
               });
    }

    void measureRoofs(Device& device) {
        m_context.onNote("Measuring the roofs of " + device.name + ".");
        RoofsReply reply = m_workers.measureRoofs(device);
        if (!reply.problem.empty()) {
            m_outcome.lacksNewRoofs = true;
            return m_context.onNote(fmt::format(
                "The roofs could not be measured: {}. {}", elided(reply.problem, 200),
                findRoof(device, "dram") ? "The earlier roofs are kept."
                                         : "Run `rafter roofs` when the machine is idle."));
        }
        renewMeasuredRoofs(device, std::move(reply.roofs));
        try {
            if (findRoof(device, "dram"))
                m_context.environment.rememberRoofs(device);
        } catch (const InputError& error) {
            m_context.onNote(std::string("The roofs will not be remembered. ") + error.what());
        }
    }

    Recipe baseline() const { return m_shared.baseline.value_or(baselineRecipe(m_outcome.device)); }

    Workload caseAt(std::size_t index) const {
        return resolvedOn(m_shared.workloads[index], baseline(), &m_outcome.device);
    }

    void listCases() {
        std::vector<Measurement>& cases = m_outcome.cases;
        cases.resize(m_shared.workloads.size());
        if (!m_order.resume)
            return;
        const RunInfo& run = m_outcome.run.info;
        const ReusableResults reusable =
            resultsToReuse(m_shared.before.runs, run, m_workers.hello().providers);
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

    void expectDurations() {
        constexpr double longSeconds = 60;
        if (m_order.budgetSeconds)
            return;
        const auto device = std::make_shared<const Device>(m_outcome.device);
        const AnalysisOptions analysis =
            settle(&m_shared.before, m_order.analysis, m_context.environment);
        std::size_t count = 0;
        m_expectedSeconds.resize(m_outcome.cases.size());
        for (std::size_t index = 0; index < m_expectedSeconds.size(); ++index) {
            if (m_outcome.cases[index].result)
                continue;
            m_expectedSeconds[index] =
                expectedCaseSeconds(caseAt(index), device, m_order.options, analysis);
            m_expectedInAll += m_expectedSeconds[index];
            ++count;
        }
        if (m_expectedInAll > longSeconds && m_context.mayTakeLong &&
            !m_context.mayTakeLong(count, m_expectedInAll, *device))
            throw Cancelled();
    }

    double elapsedSeconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
    }

    void measureCases() {
        m_start = std::chrono::steady_clock::now();
        std::vector<Workload> workloads(m_outcome.cases.size());
        for (std::size_t index = 0; index < workloads.size(); ++index)
            workloads[index] = caseAt(index);
        for (const Run& run : m_shared.before.runs) {
            if (run.info.kind == RunKind::Measured)
                m_earlierBaselines.add(run);
        }
        for (const std::vector<std::size_t>& group : groupsToInterleave(workloads, baseline())) {
            if (m_order.budgetSeconds && elapsedSeconds() > *m_order.budgetSeconds)
                return;
            measureGroup(group, workloads);
            for (const std::size_t index : group)
                m_expectedOfDone += m_expectedSeconds.empty() ? 0 : m_expectedSeconds[index];
            m_elapsedOfDone = elapsedSeconds();
        }
    }

    struct Turn {
        std::optional<std::size_t> index; // none for a baseline that was not asked for
        Rounds rounds;
    };

    void measureGroup(const std::vector<std::size_t>& group,
                      const std::vector<Workload>& workloads) {
        std::vector<Turn> turns;
        for (const std::size_t index : group) {
            // A fit gains more from another shape than from another round.
            if (!m_outcome.cases[index].result)
                turns.push_back(
                    {index, {workloads[index], m_order.options, !m_order.budgetSeconds}});
        }
        try {
            takeTurns(turns);
            if (std::optional<Workload> missing = missingBaseline(group, turns)) {
                MeasureOptions options = m_order.options;
                options.trace = options.timesStages = false;
                takeTurns(
                    {&turns.emplace_back(std::nullopt, Rounds(std::move(*missing), options, true)),
                     1});
            }
            while (takeTurns(turns)) {
            }
        } catch (...) {
            recordAll(turns); // the rounds so far are times too
            throw;
        }
        recordAll(turns);
    }

    // One round of each that wants another. Returns whether any did.
    bool takeTurns(std::span<Turn> turns) {
        bool tookAny = false;
        for (Turn& turn : turns) {
            if (!turn.rounds.wantsAnother())
                continue;
            const double start = elapsedSeconds();
            announce(turn.rounds.workload(), start);
            MeasureReply reply =
                m_workers.measure(turn.rounds.workload(), turn.rounds.nextOptions(),
                                  m_outcome.device, m_order.caseTimeoutSeconds);
            turn.rounds.add(std::move(reply), elapsedSeconds() - start);
            tookAny = true;
        }
        return tookAny;
    }

    // What a quantized case of the group needs for its speed-up, unless that is timed anyway.
    std::optional<Workload> missingBaseline(const std::vector<std::size_t>& group,
                                            const std::vector<Turn>& turns) {
        const Workload first = byAnyProvider(caseAt(group.front()));
        if (m_order.budgetSeconds || !first.hasBaseline())
            return std::nullopt;
        Workload wanted = baselineOf(first, baseline());
        std::vector<Result> results;
        for (const Turn& turn : turns) {
            if (byAnyProvider(turn.rounds.workload()) == wanted)
                return std::nullopt;
            results.push_back(turn.rounds.merged());
        }
        for (const std::size_t index : group) {
            if (const auto& reused = m_outcome.cases[index].result)
                results.push_back(*reused);
        }
        const auto lacksIt = [&](const Result& result) {
            const Workload& own = result.workload;
            const bool isQuantized = own.op() == Operation::Attention
                                         ? own.attention().cacheType.has_value()
                                         : own.recipe->isQuantized();
            return result.timing && isQuantized &&
                   !m_earlierBaselines.find(wanted, result, m_outcome.run.info);
        };
        return std::ranges::any_of(results, lacksIt) ? std::optional(std::move(wanted))
                                                     : std::nullopt;
    }

    void recordAll(std::vector<Turn>& turns) {
        std::vector<std::shared_ptr<const Result>> results;
        for (Turn& turn : turns) {
            if (!turn.rounds.hasAny())
                continue;
            Result result = turn.rounds.merged();
            result.isOnlyBaseline = !turn.index;
            results.push_back(std::make_shared<const Result>(std::move(result)));
            m_outcome.run.results.push_back(results.back());
            if (turn.index)
                m_outcome.cases[*turn.index].result = results.back();
            if (std::vector<TraceEvent> trace = turn.rounds.takeTrace(); !trace.empty())
                m_outcome.traces.push_back(std::move(trace));
        }
        for (const auto& result : results)
            record(result);
    }

    void announce(const Workload& workload, double elapsedSeconds) const {
        const std::scoped_lock lock(m_shared.mutex);
        const std::size_t done = m_shared.casesDone;
        if (m_order.budgetSeconds)
            m_context.progress(fmt::format("{} cases", done))(elapsedSeconds /
                                                              *m_order.budgetSeconds);
        else
            m_context.progress(fmt::format(
                "{}/{}, about {} left: {}", done + 1, m_shared.caseCount,
                roughDuration(
                    std::max(1.0, secondsLeft(m_expectedInAll, m_expectedOfDone, m_elapsedOfDone) -
                                      (elapsedSeconds - m_elapsedOfDone))),
                caseLabel(workload)))(static_cast<double>(done) /
                                      static_cast<double>(m_shared.caseCount));
    }

    // Committed before it is reported, so whatever the user has seen is in the file.
    void record(const std::shared_ptr<const Result>& result) {
        const std::scoped_lock lock(m_shared.mutex);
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
        if (result->isOnlyBaseline) {
            if (!result->timing)
                m_context.onNote(
                    fmt::format("The baseline {} has no time, so there is no speed-up ({}: {}).",
                                caseLabel(result->workload), nameOf(result->status),
                                elided(result->message, 200)));
            return;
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
    TargetWorkers m_workers;
    MeasuredRun m_outcome;
    Baselines m_earlierBaselines;
    std::chrono::steady_clock::time_point m_start;
    std::vector<double> m_expectedSeconds; // of each case that is to be measured
    double m_expectedInAll = 0;
    double m_expectedOfDone = 0;
    double m_elapsedOfDone = 0;
    bool m_hasTime = false;
};

} // namespace

MeasuredRun measureOnTarget(const Target& target, SharedMeasuring& shared) {
    return TargetRun(target, shared).run();
}

} // namespace rafter
