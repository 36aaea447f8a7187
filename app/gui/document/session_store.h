#pragma once

#include "core/service/sessions.h"

#include <QObject>
#include <QThreadPool>

#include <atomic>
#include <chrono>
#include <functional>

namespace rafter::gui {

// The session as it was after some change.
struct Snapshot : SessionState {
    int generation = 0; // counts the sessions opened; 0 before the first

    std::vector<Device> shownDevices() const;
};
using SharedSnapshot = std::shared_ptr<const Snapshot>;

// Keeps the session on a thread of its own, so that a slow disk or a large file never holds up the
// window. Changes are made in the order of the calls.
class SessionStore : public QObject {
    Q_OBJECT

public:
    using Change = SessionChange;
    // Runs on the GUI thread once snapshot() shows the change. `error` is empty on success.
    using Done = std::function<void(const QString& error)>;

    SessionStore();
    ~SessionStore() override;

    const SharedSnapshot& snapshot() const { return m_snapshot; }
    bool isBusy() const { return m_undelivered > 0; }

    // The session stays as it is if `open` throws. Without `done`, an error is signalled.
    void replace(std::function<OpenSession()> open, Done done = {});
    void change(Change change, Done done = {});

    // Stores a setting that nothing on screen depends on, so no snapshot is taken. It is dropped if
    // another session has been opened since snapshot(), or if this one cannot be written.
    void keep(const std::string& key, std::string value);

    // Runs `then` once snapshot() shows every change() asked for so far.
    void afterChanges(const std::function<void()>& then);

    // For other threads: returns once the change is on disk, or throws what it threw. In a large
    // session snapshot() may lag behind these until catchUp().
    void changeAndWait(const Change& change);
    void catchUp();

signals:
    void aboutToReplace();
    void changed();
    void failed(const QString& message);

private:
    void enqueue(std::function<void()> task, Done done, bool mayLag = false);
    SharedSnapshot takeSnapshot();
    void deliver(const SharedSnapshot& snapshot, const QString& error, const Done& done);
    Session& session();

    SharedSnapshot m_snapshot = std::make_shared<Snapshot>();
    std::atomic<int> m_queued = 0;
    std::atomic<int> m_undelivered = 0;
    OpenSession m_session; // this and the next three belong to the store's thread
    int m_generation = 0;
    bool m_owesSnapshot = false;
    std::chrono::steady_clock::time_point m_nextSnapshotDue;
    QThreadPool m_thread;
};

} // namespace rafter::gui
