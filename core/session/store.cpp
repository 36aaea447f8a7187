#include "core/base/json.h"
#include "core/device/device_json.h"
#include "core/session/tables.h"
#include "core/workload/words.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace rafter {
namespace {

template <typename Value>
void bindValue(SQLite::Statement& statement, int index, const Value& value) {
    statement.bind(index, value);
}

template <typename Value>
void bindValue(SQLite::Statement& statement, int index, const std::optional<Value>& value) {
    if (value)
        statement.bind(index, *value);
    else
        statement.bind(index);
}

template <typename... Values>
void execute(SQLite::Statement& statement, const Values&... values) {
    int index = 0;
    (bindValue(statement, ++index, values), ...);
    statement.exec();
    statement.reset();
}

} // namespace

void storeEntries(SQLite::Database& database, const std::vector<Entry>& before,
                  const std::vector<Entry>& after) {
    SQLite::Statement put(database, "INSERT OR REPLACE INTO workloads VALUES (?, ?, ?)");
    SQLite::Statement move(database, "UPDATE workloads SET position = ? WHERE id = ?");
    SQLite::Statement remove(database, "DELETE FROM workloads WHERE id = ?");
    std::unordered_map<std::int64_t, std::int64_t> oldPositions;
    oldPositions.reserve(before.size());
    for (std::int64_t position = 0; position < std::ssize(before); ++position)
        oldPositions[before[position].id] = position;
    for (std::int64_t position = 0; position < std::ssize(after); ++position) {
        const Entry& entry = after[position];
        const auto old = oldPositions.extract(entry.id);
        if (!old || before[old.mapped()] != entry)
            execute(put, entry.id, position, toWords(entry.workload));
        else if (old.mapped() != position)
            execute(move, position, entry.id);
    }
    for (const auto& [id, position] : oldPositions)
        execute(remove, id);
}

void storeDevices(SQLite::Database& database, const std::vector<Device>& devices,
                  const std::vector<std::string>& shownIds) {
    SQLite::Statement put(database, "INSERT OR REPLACE INTO devices VALUES (?, ?, ?, ?)");
    for (std::int64_t position = 0; position < std::ssize(devices); ++position) {
        const Device& device = devices[position];
        const auto shown = std::ranges::find(shownIds, device.id);
        const auto shownPosition = shown == shownIds.end()
                                       ? std::nullopt
                                       : std::optional<std::int64_t>(shown - shownIds.begin());
        execute(put, device.id, position, shownPosition, dumpJson(toJson(device)));
    }
}

void storeRunInfo(SQLite::Database& database, const RunInfo& info) {
    SQLite::Statement put(database, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?) "
                                    "ON CONFLICT (id) DO UPDATE SET notes = excluded.notes, "
                                    "device_id = excluded.device_id");
    execute(put, info.id, nameOf(info.kind), info.startedAt, info.deviceId, info.source, info.notes,
            dumpJson(info.conditions));
    if (info.step)
        storeSetting(database, stepSetting(info.id), stepAccountText(*info.step));
}

void storeResults(SQLite::Database& database, const RunInfo& run,
                  std::span<const std::shared_ptr<const Result>> results) {
    SQLite::Statement addResult(database,
                                "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    SQLite::Statement addStage(database, "INSERT INTO stage_times VALUES (?, ?, ?, ?, ?)");
    SQLite::Statement addFigure(database, "INSERT INTO figures VALUES (?, ?, ?)");
    SQLite::Statement addWarning(database, "INSERT INTO warnings VALUES (?, ?, ?)");
    for (const auto& result : results) {
        const std::optional<Timing>& timing = result->timing;
        execute(addResult, run.id, toWords(result->workload), nameOf(result->status),
                result->message, timing ? std::optional(timing->medianSeconds) : std::nullopt,
                timing ? timing->spread : std::nullopt,
                timing ? std::optional(timing->samples) : std::nullopt, result->provider,
                result->kernel, result->sqnrDb);
        const std::int64_t id = database.getLastInsertRowid();
        std::int64_t position = 0;
        for (const StageTime& stage : result->stages)
            execute(addStage, id, position++, stage.name, stage.seconds, stage.kernel);
        std::map<std::string, double> figures = result->figures;
        const auto keep = [&](const char* name, double value) {
            figures[name] = value > 0 ? value : NAN;
        };
        keep(unverifiedFigure, timing && !result->verified && run.kind == RunKind::Measured);
        keep(disturbedFigure, timing && timing->disturbed);
        keep(driftFigure, timing ? timing->drift : 0);
        keep(droppedShareFigure, timing ? timing->droppedShare : 0);
        keep(onlyBaselineFigure, result->isOnlyBaseline);
        for (std::size_t index = 0; timing && index < timing->sampleRatios.size(); ++index)
            figures[fmt::format("{}{:02}", sampleFigurePrefix, index)] =
                timing->sampleRatios[index];
        for (const auto& [name, value] : figures) {
            if (std::isfinite(value))
                execute(addFigure, id, name, value);
        }
        position = 0;
        for (const std::string& warning : result->warnings)
            execute(addWarning, id, position++, warning);
    }
}

void deleteRun(SQLite::Database& database, std::int64_t runId) {
    for (const char* sql :
         {"DELETE FROM stage_times WHERE result_id IN (SELECT id FROM results WHERE run_id = ?)",
          "DELETE FROM figures WHERE result_id IN (SELECT id FROM results WHERE run_id = ?)",
          "DELETE FROM warnings WHERE result_id IN (SELECT id FROM results WHERE run_id = ?)",
          "DELETE FROM results WHERE run_id = ?", "DELETE FROM runs WHERE id = ?"}) {
        SQLite::Statement remove(database, sql);
        execute(remove, runId);
    }
    SQLite::Statement forget(database, "DELETE FROM settings WHERE name = ?");
    execute(forget, stepSetting(runId));
}

void storeSetting(SQLite::Database& database, const std::string& name, const std::string& value) {
    SQLite::Statement put(database, "INSERT OR REPLACE INTO settings VALUES (?, ?)");
    execute(put, name, value);
}

} // namespace rafter
