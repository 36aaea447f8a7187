#include "app/gui/common/latest_task.h"

#include "core/base/error.h"

#include <QThreadPool>

#include <atomic>
#include <utility>

namespace rafter::gui {

void LatestTask::start(Work work) {
    m_waiting = std::move(work);
    if (isBusy())
        m_thread.request_stop();
    else
        runWaiting();
}

void LatestTask::cancel() {
    m_waiting = nullptr;
    m_thread.request_stop();
}

void LatestTask::runWaiting() {
    m_thread = std::jthread([this,
                             work = std::exchange(m_waiting, {})](const std::stop_token& stop) {
        Finish finish;
        try {
            finish = work(progressFor(stop));
        } catch (const std::exception& error) {
            finish = [this, message = QString(error.what())] { emit failed(message); };
        }
        QMetaObject::invokeMethod(
            this, [this, finish = std::move(finish)] { deliver(finish); }, Qt::QueuedConnection);
    });
}

void LatestTask::deliver(const Finish& finish) {
    const bool obsolete = m_thread.get_stop_token().stop_requested();
    m_thread.join();
    if (m_waiting)
        runWaiting();
    else if (!obsolete && finish)
        finish();
}

Progress LatestTask::progressFor(const std::stop_token& stop) {
    return [this, stop, last = std::make_shared<std::atomic<int>>(-1)](double fraction) {
        if (stop.stop_requested())
            throw Cancelled();
        const int percent = static_cast<int>(fraction * 100);
        if (last->exchange(percent) != percent)
            emit progressed(fraction);
    };
}

void destroyInBackground(std::function<void()> destroy) {
    if (QThreadPool* pool = QThreadPool::globalInstance())
        pool->start(std::move(destroy));
    else
        destroy();
}

} // namespace rafter::gui
