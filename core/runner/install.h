#pragma once

#include "core/runner/target.h"
#include "core/runner/worker_errors.h"

#include <stop_token>

namespace rafter {

// Whether the worker can be copied to the target: this machine has it, and the target is reached by
// ssh.
bool canInstallWorker(const Target& target);

// Copies the workers and the libraries that they link to ~/.local/share/rafter/worker on the
// target, where later runs find them. Blocks; throws WorkerUnavailable or Cancelled.
void installWorker(const Target& target, const std::stop_token& stop,
                   const NoteHandler& onNote = {});

} // namespace rafter
