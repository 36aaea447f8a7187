#pragma once

#include <filesystem>

namespace SQLite {
class Database;
}

namespace rafter {

constexpr int sessionApplicationId = 0x52414654; // "RAFT"

int currentSchemaVersion();

// Throws InputError unless the database is an undamaged session that this release can read.
void requireReadableSession(SQLite::Database& database, const std::filesystem::path& path);

// Brings an empty or older database to the current version, in one transaction.
void migrate(SQLite::Database& database);

} // namespace rafter
