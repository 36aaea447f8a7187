#include "app/gui/document/session_store.h"

#include "app/gui/common/latest_task.h"
#include "core/analysis/session_settings.h"
#include "core/base/error.h"

#include <algorithm>
#include <future>

namespace rafter::gui {

std::string Snapshot::setting(const std::string& key) const {
    return settingOf(data, key);
}

const Device* Snapshot::device(const std::string& id) const {
    const auto found = std::ranges::find(data.devices, id, &Device::id);
    return found == data.devices.end() ? nullptr : &*found;
}

std::vector<Device> Snapshot::shownDevices() const {
    std::vector<Device> shown;
    for (const std::string& id : data.shownDeviceIds) {
        if (const Device* found = device(id))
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

void SessionStore::replace(std::function<Session()> open, Done done) {
    enqueue(
        [this, open = std::move(open)] {
            m_session.emplace(open());
            ++m_generation;
        },
        std::move(done));
}

void SessionStore::change(Change change, Done done) {
    enqueue([this, change = std::move(change)] { change(session()); }, std::move(done));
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
    enqueue([task] { (*task)(); }, {});
    outcome.get();
}

void SessionStore::enqueue(std::function<void()> task, Done done) {
    ++m_queued;
    ++m_undelivered;
    m_thread.start([this, task = std::move(task), done = std::move(done)] {
        QString error;
        try {
            task();
        } catch (const std::exception& exception) {
            error = exception.what();
        }
        // A snapshot is a copy of everything, so a queue of changes gets only one.
        const bool wanted = --m_queued == 0 || done;
        const SharedSnapshot snapshot = wanted ? takeSnapshot() : nullptr;
        QMetaObject::invokeMethod(
            this, [this, snapshot, error, done] { deliver(snapshot, error, done); },
            Qt::QueuedConnection);
    });
}

SharedSnapshot SessionStore::takeSnapshot() const {
    if (!m_session)
        return nullptr;
    return shareLarge(Snapshot{m_session->data(), m_session->path(), m_session->isUntitled(),
                               m_session->isReadOnly(), m_generation});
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
