#pragma once

#include "core/base/error.h"
#include "core/base/file_descriptor.h"

#include <filesystem>
#include <memory>

namespace SQLite {
class Database;
class Exception;
} // namespace SQLite

// A session as a file: opening, creating and locking it. Private to this folder.
namespace rafter {

// Throws InputError, naming `session`, where `file` cannot be locked at all. SQLite would blame the
// disk, or wait and then blame another program.
void requireLocks(const std::filesystem::path& file, const std::filesystem::path& session);

// Held for as long as a program may write, and released by the system if it dies.
// Throws InputError if another program has it, or if the file cannot be written.
FileDescriptor lockForWriting(const std::filesystem::path& path);
bool isLockedForWriting(const std::filesystem::path& path);

// Does nothing if the file exists. It appears whole or not at all.
void createSessionFile(const std::filesystem::path& path);

std::unique_ptr<SQLite::Database> openDatabase(const std::filesystem::path& path);

// Recovers from a write that a crash interrupted, so that SQLite cannot apply its journal to a file
// that replaces this one.
void settleJournal(const std::filesystem::path& path);

// SQLite's error in the user's terms.
InputError sessionError(const SQLite::Exception& error, const std::filesystem::path& path);

} // namespace rafter
