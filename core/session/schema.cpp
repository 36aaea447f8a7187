#include "core/session/schema.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <array>

namespace rafter {
namespace {

// Script i takes a file from version i to i + 1. A released script never changes, and each version
// has a saved file under tests/data/sessions.
constexpr std::array migrations = {R"sql(
CREATE TABLE workloads (
    id INTEGER PRIMARY KEY,
    position INTEGER NOT NULL,
    words TEXT NOT NULL
) STRICT;
CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    shown_position INTEGER,
    description_json TEXT NOT NULL
) STRICT;
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    started_at TEXT NOT NULL,
    device_id TEXT NOT NULL,
    source TEXT NOT NULL,
    notes TEXT NOT NULL,
    conditions_json TEXT NOT NULL
) STRICT;
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs,
    words TEXT NOT NULL,
    status TEXT NOT NULL,
    message TEXT NOT NULL,
    seconds REAL,
    spread REAL,
    samples INTEGER,
    provider TEXT NOT NULL,
    kernel TEXT NOT NULL,
    sqnr_db REAL
) STRICT;
CREATE TABLE stage_times (
    result_id INTEGER NOT NULL REFERENCES results,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    seconds REAL NOT NULL,
    kernel TEXT NOT NULL,
    PRIMARY KEY (result_id, position)
) STRICT, WITHOUT ROWID;
CREATE TABLE figures (
    result_id INTEGER NOT NULL REFERENCES results,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (result_id, name)
) STRICT, WITHOUT ROWID;
CREATE TABLE warnings (
    result_id INTEGER NOT NULL REFERENCES results,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (result_id, position)
) STRICT, WITHOUT ROWID;
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
)sql"};

static_assert(migrations.size() == 1,
              "A reader must not change the file: have it migrate a copy in memory first.");

int versionOf(SQLite::Database& database) {
    return database.execAndGet("PRAGMA user_version").getInt();
}

} // namespace

int currentSchemaVersion() {
    return static_cast<int>(migrations.size());
}

void requireReadableSession(SQLite::Database& database, const std::filesystem::path& path) {
    const int version = versionOf(database);
    if (database.execAndGet("PRAGMA application_id").getInt() != sessionApplicationId ||
        version < 1)
        throw InputError(path.string() +
                         " is not a Rafter session: it is another program's database.");
    if (version > currentSchemaVersion())
        throw InputError(
            fmt::format("{} was saved by a newer Rafter (format {}; this one reads up to {}). "
                        "Update Rafter to open it. The file was not changed.",
                        path.string(), version, currentSchemaVersion()));
    if (const std::string report = database.execAndGet("PRAGMA quick_check(1)").getString();
        report != "ok")
        throw InputError(fmt::format("{} is damaged ({}). The file was not changed.", path.string(),
                                     elided(report, 120)));
}

void migrate(SQLite::Database& database) {
    const int version = versionOf(database);
    if (version == currentSchemaVersion())
        return;
    SQLite::Transaction transaction(database);
    for (int step = version; step < currentSchemaVersion(); ++step)
        database.exec(migrations.at(step));
    database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                              sessionApplicationId, currentSchemaVersion()));
    transaction.commit();
}

} // namespace rafter
