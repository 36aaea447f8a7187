#pragma once

#include "core/protocol/messages.h"
#include "core/runner/target.h"
#include "core/runner/worker_errors.h"

#include <span>
#include <stop_token>

namespace rafter {

// A running worker. Every call blocks, and throws Cancelled soon after `stop` is requested.
// No process outlives the client.
class WorkerClient {
public:
    WorkerClient(Target target, std::stop_token stop, NoteHandler onNote = {});
    WorkerClient(const WorkerClient&) = delete;
    WorkerClient& operator=(const WorkerClient&) = delete;
    ~WorkerClient();

    const Hello& hello() const;

    RoofsReply measureRoofs();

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
