#include "gpu/runtime/graph.h"

namespace rafter::gpu {

Graph captureGraph(const Gpu& gpu, const std::function<void()>& enqueue) {
    if (cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeRelaxed) != cudaSuccess) {
        cudaGetLastError();
        return {};
    }
    bool complete = true;
    try {
        enqueue();
    } catch (const std::exception&) {
        complete = false; // if capturing was not the cause, the plain launches will say so
    }
    cudaGraph_t captured = nullptr;
    const cudaError_t status = cudaStreamEndCapture(gpu.stream(), &captured);
    Graph graph(status == cudaSuccess ? captured : nullptr);
    if (!complete)
        graph.reset();
    cudaGetLastError();
    return graph;
}

ExecutableGraph instantiateGraph(const Graph& graph) {
    cudaGraphExec_t executable = nullptr;
    if (graph && cudaGraphInstantiateWithFlags(&executable, graph.get(), 0) == cudaSuccess)
        return ExecutableGraph(executable);
    cudaGetLastError();
    return {};
}

} // namespace rafter::gpu
