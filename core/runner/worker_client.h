#pragma once

#include "core/protocol/messages.h"
#include "core/runner/target.h"

#include <functional>
#include <span>
#include <stdexcept>
#include <stop_token>

namespace rafter {

// No usable worker answered on the target.
class WorkerUnavailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The launcher worked, but found no worker program that suits this Rafter. See installWorker().
class WorkerMissing : public WorkerUnavailable {
public:
    using WorkerUnavailable::WorkerUnavailable;
};

// The worker is there, but cannot load.
class LibraryMissing : public WorkerUnavailable {
public:
    using WorkerUnavailable::WorkerUnavailable;
};

// The worker runs, but the machine has nothing for it to measure on.
class NoDevice : public WorkerUnavailable {
public:
    using WorkerUnavailable::WorkerUnavailable;
};

// A sentence for the user while they wait: a login banner, a place in a queue, a restart.
using NoteHandler = std::function<void(const std::string& text)>;

// A running worker. Every call blocks, and throws Cancelled soon after `stop` is requested.
// No process outlives the client.
class WorkerClient {
public:
    WorkerClient(Target target, std::stop_token stop, NoteHandler onNote = {});
    WorkerClient(const WorkerClient&) = delete;
    WorkerClient& operator=(const WorkerClient&) = delete;
    ~WorkerClient();

    const Hello& hello() const;

    std::vector<Roof> measureRoofs();

    // A worker that crashes, prints garbage or exceeds the timeout gives a `failed` result, and is
    // started again for the next call.
    MeasureReply measure(const Workload& workload, const MeasureOptions& options,
                         double timeoutSeconds);

    Observation observe(const ObserveRequest& request, std::span<const std::byte> batch);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace rafter
