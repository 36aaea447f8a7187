#include "core/session/session.h"

#include "core/base/files.h"
#include "core/session/entry_patch.h"
#include "core/session/schema.h"
#include "core/session/session_file.h"
#include "core/session/tables.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace rafter {
namespace {

namespace fs = std::filesystem;

Run& runWithId(SessionData& data, std::int64_t id) {
    const auto run =
        std::ranges::find(data.runs, id, [](const Run& candidate) { return candidate.info.id; });
    if (run == data.runs.end())
        throw InputError(fmt::format("The session has no run {}.", id));
    return *run;
}

std::vector<Device> withDevice(std::vector<Device> devices, const Device& device) {
    putById(devices, device);
    return devices;
}

} // namespace

struct Session::State {
    fs::path path;
    FileDescriptor writerLock; // declared before the database, so that it is released after
    std::unique_ptr<SQLite::Database> database;
    SessionData data;
    bool untitled = false;
    std::int64_t lastEntryId = 0;

    ~State() {
        std::error_code ignored;
        if (untitled)
            fs::remove(path, ignored);
    }

    template <typename Change>
    void commit(Change change) {
        if (!writerLock)
            throw InputError(path.string() +
                             " is open for reading only. Save it under another name to change it.");
        try {
            SQLite::Transaction transaction(*database);
            change(*database);
            transaction.commit();
        } catch (const SQLite::Exception& error) {
            throw sessionError(error, path);
        }
    }

    void setDevices(std::vector<Device> devices, std::vector<std::string> shownIds) {
        if (devices == data.devices && shownIds == data.shownDeviceIds)
            return;
        commit([&](SQLite::Database& db) { storeDevices(db, devices, shownIds); });
        data.devices = std::move(devices);
        data.shownDeviceIds = std::move(shownIds);
    }

    void load(bool mayInitialize) {
        database = openDatabase(path);
        if (fs::is_empty(path) && !mayInitialize)
            throw InputError(path.string() + " is not a Rafter session: it is empty.");
        if (!fs::is_empty(path))
            requireReadableSession(*database, path);
        if (writerLock)
            migrate(*database);
        const SQLite::Transaction snapshot(*database);
        try {
            data = loadSession(*database);
        } catch (const InputError& error) {
            throw InputError(
                fmt::format("{} is damaged, or from a newer Rafter: {} The file was not changed.",
                            path.string(), error.what()));
        }
        for (const Entry& entry : data.entries)
            lastEntryId = std::max(lastEntryId, entry.id);
    }

    void changeRun(std::int64_t runId, std::string RunInfo::* field, const std::string& value) {
        RunInfo& info = runWithId(data, runId).info;
        RunInfo changed = info;
        changed.*field = value;
        commit([&](SQLite::Database& db) { storeRunInfo(db, changed); });
        info = std::move(changed);
    }
};

Session::Session(std::unique_ptr<State> state) : m_state(std::move(state)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Session Session::open(const fs::path& path, Access access) {
    auto state = std::make_unique<State>();
    state->path = path;
    if (access == Access::Create)
        createSessionFile(path);
    if (access != Access::Read)
        state->writerLock = lockForWriting(path);
    try {
        state->load(access == Access::Create);
    } catch (const SQLite::Exception& error) {
        throw sessionError(error, path);
    }
    return Session(std::move(state));
}

Session Session::untitled(const fs::path& recoveryFolder) {
    std::error_code reportedByOpen;
    fs::create_directories(recoveryFolder, reportedByOpen);
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    Session session =
        open(recoveryFolder / fmt::format("{}-{}.rafter", now, ::getpid()), Access::Create);
    session.m_state->untitled = true;
    return session;
}

std::vector<fs::path> Session::recoverable(const fs::path& recoveryFolder) {
    std::vector<fs::path> files = filesIn(recoveryFolder, ".rafter");
    std::erase_if(files, isLockedForWriting);
    std::ranges::reverse(files);
    return files;
}

Session Session::recover(const fs::path& recoveryFile) {
    Session session = open(recoveryFile, Access::Write);
    session.m_state->untitled = true;
    return session;
}

const SessionData& Session::data() const {
    return m_state->data;
}

const fs::path& Session::path() const {
    return m_state->path;
}

bool Session::isUntitled() const {
    return m_state->untitled;
}

bool Session::isReadOnly() const {
    return !m_state->writerLock;
}

void Session::saveAs(const fs::path& path) {
    std::error_code ignored;
    if (!isReadOnly() && fs::equivalent(path, m_state->path, ignored))
        return;
    const FileDescriptor replacedFileLock =
        fs::is_regular_file(path, ignored) ? lockForWriting(path) : FileDescriptor();
    auto saved = std::make_unique<State>();
    saved->path = path;
    try {
        replaceAtomically(path, [&](const fs::path& temporary) {
            requireLocks(temporary, path);
            SQLite::Statement copy(*m_state->database, "VACUUM INTO ?");
            copy.bind(1, fs::absolute(temporary).string());
            copy.exec();
            saved->writerLock = lockForWriting(temporary);
            settleJournal(path);
        });
        // A reader's copy may hold what a writer has added since it was loaded.
        if (isReadOnly()) {
            saved->load(false);
        } else {
            saved->database = openDatabase(path);
            saved->data = std::move(m_state->data);
            saved->lastEntryId = m_state->lastEntryId;
        }
    } catch (const SQLite::Exception& error) {
        throw sessionError(error, path);
    }
    m_state = std::move(saved);
}

void Session::addMissingWorkloads(const std::vector<Workload>& workloads) {
    const EntryPatch patch = appendPatch(data(), workloads, Repeats::Skip);
    if (patch.isEmpty())
        return;
    std::vector<Entry> entries = data().entries;
    patch.apply(entries);
    setEntries(std::move(entries));
}

void Session::setEntries(std::vector<Entry> entries) {
    for (const Entry& entry : entries)
        m_state->lastEntryId = std::max(m_state->lastEntryId, entry.id);
    for (Entry& entry : entries) {
        if (entry.id == 0)
            entry.id = ++m_state->lastEntryId;
    }
    m_state->commit([&](SQLite::Database& db) { storeEntries(db, data().entries, entries); });
    m_state->data.entries = std::move(entries);
}

void Session::putDevice(const Device& device) {
    m_state->setDevices(withDevice(data().devices, device), data().shownDeviceIds);
}

void Session::setShownDevices(const std::vector<std::string>& ids) {
    m_state->setDevices(data().devices, ids);
}

void Session::showDevice(const Device& device) {
    std::vector<std::string> shown = data().shownDeviceIds;
    if (std::ranges::find(shown, device.id) == shown.end())
        shown.push_back(device.id);
    m_state->setDevices(withDevice(data().devices, device), std::move(shown));
}

std::int64_t Session::addRun(Run run) {
    run.info.id = data().runs.empty() ? 1 : data().runs.back().info.id + 1;
    m_state->commit([&](SQLite::Database& db) {
        storeRunInfo(db, run.info);
        storeResults(db, run.info, run.results);
    });
    return m_state->data.runs.emplace_back(std::move(run)).info.id;
}

void Session::addResult(std::int64_t runId, std::shared_ptr<const Result> result) {
    Run& run = runWithId(m_state->data, runId);
    m_state->commit([&](SQLite::Database& db) { storeResults(db, run.info, {&result, 1}); });
    run.results.push_back(std::move(result));
}

void Session::addResult(RunInfo& run, std::shared_ptr<const Result> result) {
    if (run.id == 0)
        run.id = addRun({run, {std::move(result)}});
    else
        addResult(run.id, std::move(result));
}

void Session::setRunNotes(std::int64_t runId, const std::string& notes) {
    m_state->changeRun(runId, &RunInfo::notes, notes);
}

void Session::setRunDevice(std::int64_t runId, const std::string& deviceId) {
    m_state->changeRun(runId, &RunInfo::deviceId, deviceId);
}

std::vector<Run> Session::takeRuns(const std::vector<std::int64_t>& runIds) {
    std::vector<Run> taken;
    taken.reserve(runIds.size());
    for (const std::int64_t id : runIds)
        taken.push_back(runWithId(m_state->data, id));
    m_state->commit([&](SQLite::Database& db) {
        for (const std::int64_t id : runIds)
            deleteRun(db, id);
    });
    std::erase_if(m_state->data.runs,
                  [&](const Run& run) { return std::ranges::count(runIds, run.info.id) > 0; });
    return taken;
}

void Session::setSetting(const std::string& key, const std::string& value) {
    if (data().setting(key) == value)
        return;
    m_state->commit([&](SQLite::Database& db) { storeSetting(db, key, value); });
    m_state->data.settings[key] = value;
}

} // namespace rafter
