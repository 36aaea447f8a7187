#pragma once

#include "core/base/progress.h"

#include <QObject>

#include <memory>
#include <stop_token>
#include <thread>

namespace rafter::gui {

// What a background thread hands back, to be run on the GUI thread.
using Finish = std::function<void()>;

// Runs background work of which only the newest request matters, such as a preview. One piece runs
// at a time.
class LatestTask : public QObject {
    Q_OBJECT

public:
    // The work must capture only by value. `progress` throws Cancelled once the work is obsolete.
    using Work = std::function<Finish(const Progress& progress)>;

    void start(Work work);
    void cancel();
    bool isBusy() const { return m_thread.joinable(); }

signals:
    void progressed(double fraction);
    void failed(const QString& message);

private:
    void runWaiting();
    void deliver(const Finish& finish);
    Progress progressFor(const std::stop_token& stop);

    Work m_waiting;
    std::jthread m_thread;
};

void destroyInBackground(std::function<void()> destroy);

// Freeing 100,000 rows takes long enough to be felt, so the last owner leaves it to another thread.
template <typename Value>
std::shared_ptr<const Value> shareLarge(Value value) {
    return {new Value(std::move(value)),
            [](const Value* shared) { destroyInBackground([shared] { delete shared; }); }};
}

} // namespace rafter::gui
