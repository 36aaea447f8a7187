#pragma once

#include "core/protocol/session_data.h"

#include <span>

namespace SQLite {
class Database;
}

// Reads and writes a session's tables. The caller holds the transaction.
namespace rafter {

// Fields that were added to Result after the tables were designed are stored among its figures.
constexpr const char* unverifiedFigure = "unverified";
constexpr const char* disturbedFigure = "disturbed";
constexpr const char* driftFigure = "drift";
constexpr const char* droppedShareFigure = "dropped_share";
constexpr const char* onlyBaselineFigure = "only_baseline";
constexpr std::string_view sampleFigurePrefix = "sample:"; // and two digits

// Likewise, a field that was added to RunInfo is stored among the settings.
inline std::string stepSetting(std::int64_t runId) {
    return "step:" + std::to_string(runId);
}

SessionData loadSession(SQLite::Database& database);

// Writes the difference between the two lists.
void storeEntries(SQLite::Database& database, const std::vector<Entry>& before,
                  const std::vector<Entry>& after);
void storeDevices(SQLite::Database& database, const std::vector<Device>& devices,
                  const std::vector<std::string>& shownIds);
void storeRunInfo(SQLite::Database& database, const RunInfo& info);
void storeResults(SQLite::Database& database, const RunInfo& run,
                  std::span<const std::shared_ptr<const Result>> results);
void deleteRun(SQLite::Database& database, std::int64_t runId);
void storeSetting(SQLite::Database& database, const std::string& name, const std::string& value);

} // namespace rafter
