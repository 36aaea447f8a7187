#include "gpu/product/libraries.h"

#include "gpu/cublas/cublas.h"
#ifdef RAFTER_HAVE_CUDNN
#include "gpu/cudnn/graph_product.h"
#endif

namespace rafter::gpu {

Platform platformOf(const Device& device) {
    Platform platform{computeCapability(device), static_cast<int>(cublasLtGetVersion())};
#ifdef RAFTER_HAVE_CUDNN
    platform.hasCudnn = true;
#endif
    return platform;
}

Conditions Libraries::versions() const {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    Conditions versions{
        {"driver", m_gpu.nvml().driverVersion().value_or("for CUDA " + cudaRelease(driver))},
        {"CUDA", cudaRelease(CUDART_VERSION)},
        {"cuBLASLt", libraryRelease(cublasLtGetVersion())}};
#ifdef RAFTER_HAVE_CUDNN
    versions.emplace("cuDNN", libraryRelease(cudnnGetVersion()));
#endif
    return versions;
}

std::unique_ptr<Product> Libraries::makeProduct(Buffers& buffers, const Workload& workload,
                                                const PassPlan& plan) {
#ifdef RAFTER_HAVE_CUDNN
    if (plan.method == Method::Graph) {
        if (!m_cudnn)
            m_cudnn = std::make_shared<Cudnn>(m_gpu);
        return makeGraphProduct(*m_cudnn, buffers, describeGraph(workload, plan));
    }
#endif
    if (!m_cublas)
        m_cublas = std::make_shared<Cublas>(m_gpu);
    if (plan.method == Method::GroupedCall)
        return makeGroupedProduct(*m_cublas, buffers, workload, plan);
    return makeMatmulProduct(*m_cublas, buffers, workload, plan);
}

} // namespace rafter::gpu
