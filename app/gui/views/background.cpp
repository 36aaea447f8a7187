#include "app/gui/views/background.h"

#include <QFutureWatcher>
#include <QtConcurrentRun>

namespace rafter {

QString errorOf(const std::function<void()>& work) {
    try {
        work();
        return {};
    } catch (const std::exception& error) {
        return QString::fromUtf8(error.what());
    }
}

void workInBackground(QObject* context, std::function<void()> work,
                      std::function<void(const QString&)> done) {
    auto* watcher = new QFutureWatcher<QString>(context);
    QObject::connect(watcher, &QFutureWatcherBase::finished, context,
                     [watcher, done = std::move(done)] {
                         watcher->deleteLater();
                         done(watcher->result());
                     });
    watcher->setFuture(QtConcurrent::run([work = std::move(work)] { return errorOf(work); }));
}

} // namespace rafter
