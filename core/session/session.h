#pragma once

#include "core/protocol/session_data.h"

#include <filesystem>

namespace rafter {

// A .rafter file. Every change is committed before its call returns, so there is never unsaved work
// in memory. A change that cannot be written throws InputError and leaves file and data() as they
// were. One thread at a time may use a session.
class Session {
public:
    enum class Access {
        Read,   // never changes the file, and holds up a writer only while it loads
        Write,  // refused while another program writes to it
        Create, // as Write, creating the file if need be
    };

    static Session open(const std::filesystem::path& path, Access access);

    // Lives in a recovery file, which is removed when the session is closed or saved.
    static Session untitled(const std::filesystem::path& recoveryFolder);

    // The recovery files of programs that died, newest first.
    static std::vector<std::filesystem::path>
    recoverable(const std::filesystem::path& recoveryFolder);
    static Session recover(const std::filesystem::path& recoveryFile); // untitled again

    Session(Session&&) noexcept;
    Session& operator=(Session&&) noexcept;
    ~Session();

    const SessionData& data() const;
    const std::filesystem::path& path() const;
    bool isUntitled() const;
    bool isReadOnly() const;

    // Atomically writes a copy, and continues in that copy. It works on a read-only session too.
    void saveAs(const std::filesystem::path& path);

    // Appends those that the session does not hold yet.
    void addMissingWorkloads(const std::vector<Workload>& workloads);

    // Writes only what differs. Entries with id 0 are given one; an id may come back, as on undo.
    void setEntries(std::vector<Entry> entries);

    // Adds the device, or replaces the one with its id.
    void putDevice(const Device& device);
    void setShownDevices(const std::vector<std::string>& ids);
    void showDevice(const Device& device); // putDevice(), and adds it to those shown

    // Returns the new run's id; its results, if any, go in with it.
    std::int64_t addRun(Run run);
    void addResult(std::int64_t runId, std::shared_ptr<const Result> result);
    // As above, but a run with id 0 is added along with this result, and gets its id.
    void addResult(RunInfo& run, std::shared_ptr<const Result> result);
    void setRunNotes(std::int64_t runId, const std::string& notes);
    void setRunDevice(std::int64_t runId, const std::string& deviceId);

    // Only to undo an import: what was measured into a session is never removed from it.
    std::vector<Run> takeRuns(const std::vector<std::int64_t>& runIds);

    void setSetting(const std::string& key, const std::string& value);

private:
    struct State;
    explicit Session(std::unique_ptr<State> state);
    std::unique_ptr<State> m_state;
};

} // namespace rafter
