#pragma once

#include "gpu/cudnn/engines.h"
#include "gpu/product/product.h"

#include <map>

namespace rafter::gpu {

// The library on one device. It keeps each graph's engines, since compiling them takes seconds.
class Cudnn {
public:
    struct Engines {
        std::vector<BuiltEngine> built;
        std::optional<std::size_t> fastest; // cleared if that engine gives a wrong result
    };

    explicit Cudnn(const Gpu& gpu);

    cudnnHandle_t handle() const { return m_handle.get(); }
    // The graph's engines, or without `tunes` only the first. Throws if there is none.
    std::shared_ptr<Engines> enginesFor(const GraphSpec& spec, bool tunes);

private:
    const Gpu& m_gpu;
    Owned<cudnnHandle_t, cudnnDestroy> m_handle;
    std::map<GraphSpec, std::shared_ptr<Engines>> m_engines;
};

std::unique_ptr<Product> makeGraphProduct(Cudnn& cudnn, const Workload& workload,
                                          const PassPlan& plan, bool tunes);

} // namespace rafter::gpu
