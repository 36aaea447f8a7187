#include "gpu/cuda_backend.h"
#include "gpu/product/libraries.h"
#include "tests/gpu/cases/on_gpu.h"

#ifdef RAFTER_HAVE_CUDNN
#include "gpu/cudnn/graph_product.h"
#include "tests/gpu/cases/verified_cases.h"
#include "tests/gpu/device/described_device.h"
#endif

#include <algorithm>
#include <iostream>

// What the emulation cannot stand in for.
namespace rafter::gpu {
namespace {

using RealGpu = OnGpu;

#ifdef RAFTER_HAVE_CUPTI
TEST_F(RealGpu, CuptiPutsKernelsInTheTrace) {
    const Result result = measure("gemm m=256 n=256 k=256 recipe=int8 provider=cuBLASLt",
                                  {.cache = CacheMode::Warm, .trace = true});
    EXPECT_GE(std::ranges::count(m_trace, "kernel", &TraceEvent::category), 9)
        << ::testing::PrintToString(result.warnings);
}
#endif

TEST_F(RealGpu, ReplaysGraphsAndNamesKernelsWithoutAProfiler) {
    const Result result = measure("gemm m=256 n=256 k=256 recipe=int8 provider=cuBLASLt");
    ASSERT_EQ(result.status, Status::Ok) << result.message;
    EXPECT_EQ(result.stages.front().kernel, "castRows");
    EXPECT_THAT(result.warnings,
                ::testing::Not(::testing::Contains(::testing::HasSubstr("as a graph"))));
    EXPECT_TRUE(result.figures.contains(figure::clockHertz)) << "NVML gave no clock";
}

// Sizes at which every multiprocessor runs many blocks at once, which the shim never does.
TEST_F(RealGpu, LargeCasts) {
    expectVerified(largeCases());
}

// The tensor cores' layout of operands, which the shim only has from the manual.
TEST_F(RealGpu, EveryPackedFormatInEveryTile) {
    const std::string rest = " in=bf16,fp16 provider=Rafter recipe=w8a16,w4a16,w8a16-fp8,"
                             "w4a16-mxfp4,w4a16-nvfp4,w4a8";
    expectVerified({"gemm m=7,13,100 n=203 k=2176 bias=1" + rest,
                    "gemm m=70 n=72 k=256 groups=4 split=0/41/0/29" + rest});
}

#ifdef RAFTER_HAVE_CUDNN
TEST_F(RealGpu, ItsDescriptionLoadsBack) {
    const Gpu gpu(0);
    const std::string description = descriptionOf(Cudnn(gpu).handle());
    std::cout << description << '\n';
    EXPECT_NO_THROW(describedDevice(description));
}
#endif

} // namespace
} // namespace rafter::gpu
