#include "core/base/json.h"
#include "core/base/parallel.h"
#include "core/device/device_identity.h"
#include "core/device/device_json.h"
#include "core/protocol/result_json.h"
#include "core/session/tables.h"
#include "core/workload/words.h"

#include <SQLiteCpp/SQLiteCpp.h>

#include <unordered_map>

namespace rafter {
namespace {

// One row of a query.
class Record {
public:
    explicit Record(SQLite::Statement& query) : m_query(query) {}

    std::string text(int column) const { return m_query.getColumn(column).getString(); }
    std::int64_t integer(int column) const { return m_query.getColumn(column).getInt64(); }
    std::optional<double> number(int column) const {
        const SQLite::Column value = m_query.getColumn(column);
        return value.isNull() ? std::nullopt : std::optional(value.getDouble());
    }
    template <typename Enum>
    Enum choice(int column) const {
        if (const auto value = fromName<Enum>(text(column)))
            return *value;
        throw InputError("'" + elided(text(column), 40) + "' is not a known value.");
    }

private:
    SQLite::Statement& m_query;
};

template <typename Visit>
void forEachRecord(SQLite::Database& database, const char* sql, Visit visit) {
    SQLite::Statement query(database, sql);
    while (query.executeStep())
        visit(Record(query));
}

template <typename Map>
auto& referenced(Map& map, std::int64_t id) {
    const auto found = map.find(id);
    if (found == map.end())
        throw InputError("A record refers to a run or result that is missing.");
    return found->second;
}

Result resultOf(const Record& record) {
    Result result{.workload = parseResolved(record.text(2)),
                  .status = record.choice<Status>(3),
                  .message = record.text(4),
                  .provider = record.text(8),
                  .kernel = record.text(9),
                  .sqnrDb = record.number(10)};
    if (const auto seconds = record.number(5)) {
        if (!(*seconds > 0))
            throw InputError("A result's time is not above zero.");
        result.timing = {*seconds, record.number(6), record.integer(7)};
    }
    restoreBothGradients(result);
    return result;
}

void setFigure(Result& result, const std::string& name, double value) {
    if (name == unverifiedFigure)
        result.verified = false;
    else if (name == onlyBaselineFigure)
        result.isOnlyBaseline = true;
    else if (name == disturbedFigure && result.timing)
        result.timing->disturbed = true;
    else if (name == driftFigure && result.timing)
        result.timing->drift = value;
    else if (name == droppedShareFigure && result.timing)
        result.timing->droppedShare = value;
    else if (name.starts_with(sampleFigurePrefix) && result.timing)
        result.timing->sampleRatios.push_back(value);
    else
        result.figures[name] = value;
}

std::vector<Entry> loadEntries(SQLite::Database& database) {
    std::vector<std::pair<std::int64_t, std::string>> stored;
    forEachRecord(
        database, "SELECT id, words FROM workloads ORDER BY position",
        [&](const Record& record) { stored.emplace_back(record.integer(0), record.text(1)); });
    std::vector<Entry> entries(stored.size());
    inShares(stored.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t index = first; index < end; ++index)
            entries[index] = {stored[index].first, parseWorkload(stored[index].second)};
    });
    return entries;
}

std::vector<Run> loadRuns(SQLite::Database& database) {
    std::vector<Run> runs;
    std::unordered_map<std::int64_t, std::size_t> runIndices;
    forEachRecord(database,
                  "SELECT id, kind, started_at, device_id, source, notes, conditions_json FROM "
                  "runs ORDER BY id",
                  [&](const Record& record) {
                      const nlohmann::json holder = {{"conditions", parseJson(record.text(6))}};
                      runIndices[record.integer(0)] = runs.size();
                      runs.push_back({{record.integer(0), record.choice<RunKind>(1), record.text(2),
                                       record.text(3), record.text(4), record.text(5),
                                       fieldOr<Conditions>(holder, "conditions")}});
                  });

    std::unordered_map<std::int64_t, Result*> results;
    std::vector<Result*> measured;
    forEachRecord(database,
                  "SELECT id, run_id, words, status, message, seconds, spread, samples, provider, "
                  "kernel, sqnr_db "
                  "FROM results ORDER BY id",
                  [&](const Record& record) {
                      auto result = std::make_shared<Result>(resultOf(record));
                      results[record.integer(0)] = result.get();
                      Run& run = runs[referenced(runIndices, record.integer(1))];
                      result->verified = result->timing && run.info.kind == RunKind::Measured;
                      if (run.info.kind == RunKind::Measured)
                          measured.push_back(result.get());
                      run.results.push_back(std::move(result));
                  });
    forEachRecord(
        database,
        "SELECT result_id, name, seconds, kernel FROM stage_times ORDER BY result_id, position",
        [&](const Record& record) {
            referenced(results, record.integer(0))
                ->stages.push_back({record.text(1), record.number(2).value_or(0), record.text(3)});
        });
    forEachRecord(database, "SELECT result_id, name, value FROM figures ORDER BY result_id, name",
                  [&](const Record& record) {
                      setFigure(*referenced(results, record.integer(0)), record.text(1),
                                record.number(2).value_or(0));
                  });
    forEachRecord(database, "SELECT result_id, text FROM warnings ORDER BY result_id, position",
                  [&](const Record& record) {
                      referenced(results, record.integer(0))->warnings.push_back(record.text(1));
                  });
    for (Result* result : measured)
        restoreDisturbance(*result);
    return runs;
}

} // namespace

SessionData loadSession(SQLite::Database& database) {
    SessionData data;
    data.entries = loadEntries(database);
    forEachRecord(database, "SELECT description_json FROM devices ORDER BY position",
                  [&](const Record& record) {
                      data.devices.push_back(
                          withListedLink(deviceFromJson(parseJson(record.text(0)))));
                  });
    forEachRecord(database,
                  "SELECT id FROM devices WHERE shown_position IS NOT NULL ORDER BY shown_position",
                  [&](const Record& record) { data.shownDeviceIds.push_back(record.text(0)); });
    forEachRecord(database, "SELECT name, value FROM settings",
                  [&](const Record& record) { data.settings[record.text(0)] = record.text(1); });
    data.runs = loadRuns(database);
    for (Run& run : data.runs) {
        if (const auto kept = data.settings.extract(stepSetting(run.info.id)))
            run.info.step = stepAccountFromText(kept.mapped());
    }
    return data;
}

} // namespace rafter
