#pragma once

#include "core/runner/child_process.h"
#include "core/runner/worker_client.h"

// Starting a worker and waiting for its Hello. Private to this folder.
namespace rafter {

struct Connection {
    std::vector<std::string> command;
    std::unique_ptr<ChildProcess> process;
    Hello hello;
};

// Runs one command line. Throws WorkerUnavailable unless a worker with a device answers.
Connection connectWith(const std::vector<std::string>& command, const Target& target,
                       const std::stop_token& stop, const NoteHandler& onNote);

// Tries each way to start the target's worker.
Connection connectTo(const Target& target, const std::stop_token& stop, const NoteHandler& onNote);

// "exited with status 3", or "was ended by a signal (Aborted)", with its last lines on stderr.
std::string describeExit(ChildProcess& process);

} // namespace rafter
