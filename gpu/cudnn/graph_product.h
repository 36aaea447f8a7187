#pragma once

#include "gpu/cudnn/engines.h"
#include "gpu/product/product.h"

namespace rafter::gpu {

// The library on one device, with the plan that won for each graph, since compiling takes seconds.
class Cudnn {
public:
    struct Winner {
        BuiltEngine plan;
        std::string description;
    };

    explicit Cudnn(const Gpu& gpu);

    cudnnHandle_t handle() const { return m_handle.get(); }

    const Winner* findWinner(const GraphSpec& spec) const;
    void rememberWinner(const GraphSpec& spec, Winner winner);

private:
    Owned<cudnnHandle_t, cudnnDestroy> m_handle;
    std::map<GraphSpec, Winner> m_winners;
};

std::unique_ptr<Product> makeGraphProduct(Cudnn& cudnn, Buffers& buffers, GraphSpec spec);

} // namespace rafter::gpu
