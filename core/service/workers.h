#pragma once

#include "core/protocol/messages.h"
#include "core/runner/target.h"
#include "core/runner/worker_errors.h"
#include "core/service/context.h"

namespace rafter {

class WorkerClient;

// Starts the target's worker, copying it there first if it is missing and the user agrees. These
// throw WorkerUnavailable or Cancelled.
std::unique_ptr<WorkerClient> startWorker(const Target& target, const Context& context);
// Starts the worker only to get its Hello.
Hello greetWorker(const Target& target, const Context& context);

// A device's record and roofs as Rafter knows them, under the id that it has for this target in
// the session.
struct IdentifiedDevice {
    Device device; // has its model's id, without a target's tag
    std::string sessionId;
};
IdentifiedDevice identifyTarget(const Target& target, const Hello& hello,
                                const SessionData& session, const Environment& environment);

} // namespace rafter
