#include "core/session/session_file.h"

#include "core/base/files.h"
#include "core/session/schema.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <cerrno>

namespace rafter {
namespace {

namespace fs = std::filesystem;

// One byte just past those that SQLite locks. flock() would cover them too on NFS.
struct flock writerByte() {
    return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0x40000000 + 1024, .l_len = 1};
}

} // namespace

void requireLocks(const fs::path& file, const fs::path& session) {
    const FileDescriptor probe(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    struct flock lock = writerByte();
    lock.l_type = F_RDLCK;
    ++lock.l_start;
    if (probe && ::fcntl(probe.get(), F_SETLK, &lock) != 0 &&
        (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP))
        throw InputError(fmt::format(
            "Cannot use {}: its file system has no file locks ({}), and a session needs them. "
            "Keep the session on a local disk and copy it afterwards, or have locks turned on (for "
            "Lustre, the mount option flock).",
            session.string(), std::generic_category().message(errno)));
}

FileDescriptor lockForWriting(const fs::path& path) {
    FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!file)
        throw fileError(errno == ENOENT ? "open" : "write to", path);
    // Each commit makes a journal beside the file.
    if (::access(fs::canonical(path).parent_path().c_str(), W_OK) != 0)
        throw InputError("Cannot write to " + path.string() + ": its folder is read-only.");
    struct flock lock = writerByte();
    if (::fcntl(file.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        throw InputError(path.string() +
                         " is in use by another Rafter. Close it there, or use another "
                         "file; it can still be read.");
    return file;
}

bool isLockedForWriting(const fs::path& path) {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct flock lock = writerByte();
    return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void createSessionFile(const fs::path& path) {
    std::error_code ignored;
    if (fs::exists(path, ignored))
        return;
    const fs::path temporary = path.parent_path() / fmt::format(".rafter-{}-new", ::getpid());
    if (!FileDescriptor(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)))
        throw fileError("create", path);
    try {
        requireLocks(temporary, path);
        const auto database = openDatabase(temporary);
        database->exec("PRAGMA journal_mode = OFF");
        migrate(*database);
    } catch (const SQLite::Exception& error) {
        fs::remove(temporary, ignored);
        throw sessionError(error, path);
    } catch (const InputError&) {
        fs::remove(temporary, ignored);
        throw;
    }
    if (!fs::exists(path, ignored))
        fs::remove(path.string() + "-journal", ignored);
    // Linking never replaces a file that another program made meanwhile, as renaming would.
    if (::link(temporary.c_str(), path.c_str()) != 0 && errno != EEXIST)
        fs::rename(temporary, path, ignored);
    fs::remove(temporary, ignored);
}

std::unique_ptr<SQLite::Database> openDatabase(const fs::path& path) {
    constexpr int busyMilliseconds = 10'000;
    if (::access(path.c_str(), R_OK) != 0)
        throw fileError("open", path);
    if (!fs::is_regular_file(path))
        throw InputError(path.string() + " is not a Rafter session: it is not a plain file.");
    requireLocks(path, path);
    // Readers ask for write access too, which SQLite needs to roll back an interrupted commit. The
    // path is absolute so that no name can be taken for a URI or for ":memory:".
    auto database = std::make_unique<SQLite::Database>(
        fs::absolute(path).string(), SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX,
        busyMilliseconds);
    // A session holds only data. Whatever else a file defines must not run.
    for (const int feature : {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW,
                              SQLITE_DBCONFIG_TRUSTED_SCHEMA})
        sqlite3_db_config(database->getHandle(), feature, 0, nullptr);
    return database;
}

void settleJournal(const fs::path& path) {
    const fs::path journal = path.string() + "-journal";
    std::error_code ignored;
    if (fs::exists(journal, ignored) && fs::exists(path, ignored))
        sqlite3_exec(openDatabase(path)->getHandle(), "PRAGMA user_version", nullptr, nullptr,
                     nullptr);
    fs::remove(journal, ignored);
}

InputError sessionError(const SQLite::Exception& error, const fs::path& path) {
    const std::string name = path.string();
    constexpr const char* kept = " What was saved before is intact.";
    switch (error.getErrorCode() & 0xff) {
    case SQLITE_NOTADB:
        return InputError(name + " is not a Rafter session.");
    case SQLITE_FULL:
        return InputError("Cannot write to " + name + ": the disk is full." + kept);
    case SQLITE_IOERR:
        return InputError("Cannot use " + name +
                          ": the disk reported an error, or it or your quota is full." + kept);
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return InputError("Cannot write to " + name +
                          ": it was moved, it or its folder is read-only, or the disk is full." +
                          kept);
    case SQLITE_BUSY:
        return InputError(name + " is locked by another program." + kept);
    default:
        return InputError(
            fmt::format("{} is damaged ({}). The file was not changed.", name, error.what()));
    }
}

} // namespace rafter
