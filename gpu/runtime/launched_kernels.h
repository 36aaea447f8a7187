#pragma once

#include "gpu/runtime/gpu.h"

#include <functional>

namespace rafter::gpu {

// The first few kernels that `enqueue` would launch, as the driver names them, or "" if it will not
// say. Nothing runs, and no profiler is needed.
std::string kernelNames(const Gpu& gpu, const std::function<void()>& enqueue);

// Demangled, and without our own kernels' namespace and parameters.
std::string readableKernelName(const char* symbol);

} // namespace rafter::gpu
