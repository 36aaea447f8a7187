#pragma once

#include "core/protocol/messages.h"
#include "core/runner/target.h"

#include <span>

// When a target's work goes to the PyTorch worker.
namespace rafter {

inline constexpr std::string_view torchProgram = "rafter-torch";

bool isTorchTarget(const Target& target);

// Whether only the PyTorch worker can run this provider: one of its built-in providers, or one from
// the user's kernel file.
bool needsTorch(const std::string& provider, const Target& target);
// Also true for attention without a provider, since no native worker runs attention.
bool needsTorch(const Workload& workload, const Target& target);
bool isNativeProvider(const std::string& provider);

// The target whose worker starts first, measures the roofs and runs the cases that name no
// provider. If every case is for PyTorch, that is the PyTorch worker on the same device.
Target leadingTarget(Target target, std::span<const Workload> workloads);

// The target for the second worker (PyTorch's if the first is native, and the reverse), on the
// device that the first reported.
Target companionTarget(Target leading, const Hello& hello);

} // namespace rafter
