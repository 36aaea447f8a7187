#pragma once

#include "gpu/product/product.h"
#include "gpu/rules/pass_plan.h"

namespace rafter::gpu {

class Cublas;
class Cudnn;

// The device, with the versions of the libraries that this process has loaded.
Platform platformOf(const Device& device);

// NVIDIA's libraries on one device. Each starts when it is first needed.
class Libraries {
public:
    // Throws Unsupported without cuBLAS.
    explicit Libraries(const Gpu& gpu);

    const Gpu& gpu() const { return m_gpu; }
    Platform platform() const { return platformOf(m_gpu.device()); }
    Conditions versions() const;

    // The Product keeps references to the arguments. Without `tunes` it takes the library's first
    // choice.
    std::unique_ptr<Product> makeProduct(const Workload& workload, const PassPlan& plan,
                                         bool tunes = true);

private:
    const Gpu& m_gpu;
    // Shared, so that cuDNN's type may stay undefined in a build without it.
    std::shared_ptr<Cublas> m_cublas;
    std::shared_ptr<Cudnn> m_cudnn;
};

} // namespace rafter::gpu
