#pragma once

#include "gpu/cublas/functions.h"
#include "gpu/product/product.h"
#include "gpu/rules/pass_plan.h"

namespace rafter::gpu {

// Throws Unsupported if that is what the status says, and another error for any other failure.
void checkCublas(cublasStatus_t status, std::string_view call);

cudaDataType_t cudaTypeOf(DataType type);
cublasComputeType_t computeTypeOf(Precision arithmetic);

// alpha = 1 and beta = 0, in the type that the arithmetic wants them in.
struct UnitScalars {
    cudaDataType_t type;
    const void* one;
    const void* zero;
};
UnitScalars unitScalarsOf(Precision arithmetic);

class Cublas {
public:
    explicit Cublas(const Gpu& gpu);

    cublasHandle_t handle() const { return m_handle.get(); }
    cublasLtHandle_t lightHandle() const { return m_lightHandle.get(); }

    // The workspace size that NVIDIA recommends for the architecture.
    std::int64_t workspaceBytes() const { return m_workspaceBytes; }

private:
    Owned<cublasHandle_t, cublasDestroy> m_handle;
    Owned<cublasLtHandle_t, cublasLtDestroy> m_lightHandle;
    std::int64_t m_workspaceBytes;
};

// Each Product keeps references to the arguments. Without `tunes` it takes the library's first
// choice.
std::unique_ptr<Product> makeMatmulProduct(const Cublas& cublas, const Workload& workload,
                                           const PassPlan& plan, bool tunes);
std::unique_ptr<Product> makeGroupedMatmulProduct(const Cublas& cublas, const Workload& workload,
                                                  const PassPlan& plan, bool tunes);
std::unique_ptr<Product> makeGroupedProduct(const Cublas& cublas, const Workload& workload,
                                            const PassPlan& plan);

} // namespace rafter::gpu
