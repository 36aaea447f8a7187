#pragma once

#include "gpu/cudnn/operation_graph.h"

#include <map>

namespace rafter::gpu {

// A real device, through its handle, or for tests without a GPU one that is only described.
struct CudnnDevice {
    cudnnHandle_t handle = nullptr;
    std::optional<BackendDescriptor> description;
};

struct EngineChoice {
    BackendDescriptor configuration;
    std::int64_t engine = 0;
    bool compilesAtRunTime = false;
    bool transformsInputs = false; // Winograd or FFT, which round differently
};

// The engines in the order of cuDNN's heuristics, or of its fallback list, without those that would
// compute in less precision than the graph asks for.
std::vector<EngineChoice> findEngines(const GraphSpec& spec, const CudnnDevice& device,
                                      cudnnBackendHeurMode_t mode);

struct BuiltEngine {
    BackendDescriptor plan;
    EngineChoice choice;
    std::int64_t workspaceBytes = 0;
};

// Compiles the engine's kernel if it has none, which takes seconds. Throws if that fails.
BuiltEngine buildEnginePlan(const EngineChoice& choice, const CudnnDevice& device);

void executePlan(cudnnHandle_t handle, const BuiltEngine& plan,
                 const std::map<TensorRole, void*>& tensors, void* workspace);

// The plans worth timing, from cuDNN's heuristics or else its fallback list. Throws if there is
// none.
std::vector<BuiltEngine> candidatePlans(const GraphSpec& spec, const CudnnDevice& device,
                                        std::int64_t mostWorkspaceBytes, bool onlyFirst);

} // namespace rafter::gpu
