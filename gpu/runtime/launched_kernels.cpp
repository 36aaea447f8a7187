#include "gpu/runtime/launched_kernels.h"

#include "core/base/text.h"
#include "gpu/runtime/graph.h"

#include <cuda.h>
#include <cxxabi.h>

#include <cstdlib>

namespace rafter::gpu {
namespace {

// Through the driver, because the runtime knows only the kernels that it launched itself.
const char* symbolOfNode(cudaGraphNode_t node) {
    static const SharedLibrary driver("libcuda.so.1");
    auto* getParameters =
        driver.find<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams_v2");
    auto* getFunctionName = driver.find<decltype(cuFuncGetName)>("cuFuncGetName");
    auto* getKernelName = driver.find<decltype(cuKernelGetName)>("cuKernelGetName");
    CUDA_KERNEL_NODE_PARAMS parameters{};
    if (!getParameters || !getFunctionName || !getKernelName ||
        getParameters(node, &parameters) != CUDA_SUCCESS)
        return nullptr;
    const char* symbol = nullptr;
    if (parameters.func && getFunctionName(&symbol, parameters.func) == CUDA_SUCCESS)
        return symbol;
    if (parameters.kern && getKernelName(&symbol, parameters.kern) == CUDA_SUCCESS)
        return symbol;
    return nullptr;
}

} // namespace

std::string kernelNames(const Gpu& gpu, const std::function<void()>& enqueue) {
    constexpr std::size_t mostNames = 3;
    const Graph graph = captureGraph(gpu, enqueue);
    std::size_t count = 0;
    if (!graph || cudaGraphGetNodes(graph.get(), nullptr, &count) != cudaSuccess || count == 0)
        return {};
    std::vector<cudaGraphNode_t> nodes(count);
    check(cudaGraphGetNodes(graph.get(), nodes.data(), &count), "cudaGraphGetNodes");
    std::vector<std::string> names;
    for (cudaGraphNode_t node : nodes) {
        const char* symbol = names.size() < mostNames ? symbolOfNode(node) : nullptr;
        if (symbol)
            addOnce(names, readableKernelName(symbol));
    }
    return joinText(names, " + ");
}

std::string readableKernelName(const char* symbol) {
    if (!std::string_view(symbol).starts_with("_Z"))
        return symbol;
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
    std::string_view name = demangled ? demangled.get() : symbol;
    if (name.starts_with("void "))
        name.remove_prefix(5);
    constexpr std::string_view unnamed = "(anonymous namespace)::";
    if (const std::size_t at = name.find(unnamed);
        name.starts_with("rafter::") && at != name.npos) {
        name.remove_prefix(at + unnamed.size());
        name = name.substr(0, name.find_first_of("<("));
    }
    return std::string(name);
}

} // namespace rafter::gpu
