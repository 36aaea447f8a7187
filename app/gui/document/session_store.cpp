#include "app/gui/document/session_store.h"

#include "app/gui/common/latest_task.h"
#include "core/base/error.h"

#include <future>

namespace rafter::gui {

std::vector<Device> Snapshot::shownDevices() const {
    std::vector<Device> shown;
    for (const std::string& id : data.shownDeviceIds) {
        if (const Device* found = deviceWithId(data.devices, id))
            shown.push_back(*found);
    }
    return shown;
}

SessionStore::SessionStore() {
    m_thread.setMaxThreadCount(1);
}

SessionStore::~SessionStore() {
    m_thread.waitForDone();
}

void SessionStore::replace(std::function<OpenSession()> open, Done done) {
    emit aboutToReplace();
    enqueue(
        [this, open = std::move(open)] {
            m_session = open();
            ++m_generation;
        },
        std::move(done));
}

void SessionStore::change(Change change, Done done) {
    enqueue([this, change = std::move(change)] { change(session()); }, std::move(done));
}

void SessionStore::keep(const std::string& key, std::string value) {
    m_thread.start([this, key, value = std::move(value), generation = m_snapshot->generation] {
        try {
            if (m_session && generation == m_generation)
                keepSetting(*m_session, key, value);
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the next real edit reports it
        }
    });
}

void SessionStore::afterChanges(const std::function<void()>& then) {
    if (!isBusy())
        return then();
    m_thread.start([this, then] {
        QMetaObject::invokeMethod(this, [this, then] { afterChanges(then); }, Qt::QueuedConnection);
    });
}

void SessionStore::changeAndWait(const Change& change) {
    const auto task = std::make_shared<std::packaged_task<void()>>([&] { change(session()); });
    std::future<void> outcome = task->get_future();
    enqueue([task] { (*task)(); }, {}, true);
    outcome.get();
}

void SessionStore::catchUp() {
    enqueue([] {}, {});
}

void SessionStore::enqueue(std::function<void()> task, Done done, bool mayLag) {
    ++m_queued;
    ++m_undelivered;
    m_thread.start([this, task = std::move(task), done = std::move(done), mayLag] {
        QString error;
        try {
            task();
        } catch (const std::exception& exception) {
            error = exception.what();
        }
        // A snapshot is a copy of everything, so a queue of changes gets only one.
        m_owesSnapshot =
            m_owesSnapshot || !mayLag || std::chrono::steady_clock::now() >= m_nextSnapshotDue;
        const bool wanted = (--m_queued == 0 && m_owesSnapshot) || done;
        const SharedSnapshot snapshot = wanted ? takeSnapshot() : nullptr;
        QMetaObject::invokeMethod(
            this, [this, snapshot, error, done] { deliver(snapshot, error, done); },
            Qt::QueuedConnection);
    });
}

SharedSnapshot SessionStore::takeSnapshot() {
    if (!m_session)
        return nullptr;
    const auto start = std::chrono::steady_clock::now();
    SharedSnapshot snapshot = shareLarge(Snapshot{stateOf(*m_session), m_generation});
    // Copying for every result would make a run's time grow with the square of its length.
    const auto end = std::chrono::steady_clock::now();
    m_nextSnapshotDue = end + 20 * (end - start);
    m_owesSnapshot = false;
    return snapshot;
}

void SessionStore::deliver(const SharedSnapshot& snapshot, const QString& error, const Done& done) {
    --m_undelivered;
    if (snapshot) {
        m_snapshot = snapshot;
        emit changed();
    }
    if (done)
        done(error);
    else if (!error.isEmpty())
        emit failed(error);
}

Session& SessionStore::session() {
    if (!m_session)
        throw InputError("No session is open. Open one, or start one with File > New.");
    return *m_session;
}

} // namespace rafter::gui
