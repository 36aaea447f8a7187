#pragma once

#include <QObject>
#include <QString>

#include <functional>

namespace rafter {

// Runs `work` on a worker thread, and then `done` on the GUI thread, with the message of what it
// threw or an empty string. `done` is dropped if `context` has been destroyed by then.
void workInBackground(QObject* context, std::function<void()> work,
                      std::function<void(const QString& error)> done);

// The message of what `work` throws, or an empty string.
QString errorOf(const std::function<void()>& work);

} // namespace rafter
