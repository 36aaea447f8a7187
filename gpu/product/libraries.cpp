#include "gpu/product/libraries.h"

#include "gpu/cublas/cublas.h"
#include "gpu/product/packed_products.h"
#ifdef RAFTER_HAVE_CUDNN
#include "core/base/error.h"
#include "gpu/cudnn/graph_product.h"
#endif

namespace rafter::gpu {

Platform platformOf(const Device& device) {
    Platform platform{computeCapability(device), static_cast<int>(cublasLtGetVersion()), 0,
                      loadNvidiaLibraries().cudnn};
#ifdef RAFTER_HAVE_CUDNN
    if (platform.whyNoCudnn.empty())
        platform.cudnnVersion = static_cast<int>(cudnnGetVersion());
#endif
    return platform;
}

Libraries::Libraries(const Gpu& gpu) : m_gpu(gpu) {
    if (const std::string& problem = loadNvidiaLibraries().cublas; !problem.empty())
        throw Unsupported(problem);
}

Conditions Libraries::versions() const {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    const Platform loaded = platform();
    return {{"driver", m_gpu.nvml().driverVersion().value_or("for CUDA " + cudaRelease(driver))},
            {"CUDA", cudaRelease(CUDART_VERSION)},
            {"cuBLASLt", libraryRelease(loaded.cublasVersion)},
            {"cuDNN", loaded.cudnnVersion > 0 ? libraryRelease(loaded.cudnnVersion) : "absent"}};
}

std::unique_ptr<Product> Libraries::makeProduct(const Workload& workload, const PassPlan& plan,
                                                bool tunes) {
    if (plan.usesOwnKernel())
        return makeFewRowsProduct(m_gpu, plan, tunes);
    if (plan.unpacksFirst)
        return makeUnpackingProduct(workload, plan,
                                    [&](const Workload& wide, const PassPlan& widePlan) {
                                        return makeProduct(wide, widePlan, tunes);
                                    });
#ifdef RAFTER_HAVE_CUDNN
    if (plan.usesCudnn()) {
        if (!m_cudnn)
            m_cudnn = std::make_shared<Cudnn>(m_gpu);
        return makeGraphProduct(*m_cudnn, workload, plan, tunes);
    }
#endif
    if (!m_cublas)
        m_cublas = std::make_shared<Cublas>(m_gpu);
    if (plan.method == Method::GroupedCall)
        return makeGroupedProduct(*m_cublas, workload, plan);
    if (plan.method == Method::GroupedMatmul)
        return makeGroupedMatmulProduct(*m_cublas, workload, plan, tunes);
    return makeMatmulProduct(*m_cublas, workload, plan, tunes);
}

} // namespace rafter::gpu
