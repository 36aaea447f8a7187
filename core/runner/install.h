#pragma once

#include "core/runner/worker_client.h"

namespace rafter {

// Whether the target's launcher is ssh, the one through which a worker can be copied.
bool canInstallWorker(const Target& target);

// Copies the workers and their non-NVIDIA libraries to ~/.local/share/rafter/worker on the target,
// where later runs find them. Blocks; throws WorkerUnavailable or Cancelled.
void installWorker(const Target& target, const std::stop_token& stop,
                   const NoteHandler& onNote = {});

} // namespace rafter
