#include "core/base/files.h"
#include "core/protocol/messages.h"
#include "core/workload/words.h"
#include "gpu/cublas/matmul.h"
#include "gpu/runtime/launched_kernels.h"
#include "tests/gpu/cases/on_gpu.h"

#ifdef RAFTER_HAVE_CUDNN
#include "tests/gpu/device/described_device.h"
#endif

#include <algorithm>

// What NVIDIA's real libraries can check without a GPU.
namespace rafter::gpu {
namespace {

constexpr Platform hopper{90, 130100, true};

bool hasDriver() {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess && version > 0;
}

TEST(WithoutDevice, TheWorkersHelloSaysWhy) {
    if (hasDriver())
        GTEST_SKIP() << "this machine has a driver";
    const test::Finished worker = test::runProgram({test::programPath("rafter-cuda")});
    const auto hello = std::get<Hello>(decodeReply(worker.out).body);
    EXPECT_EQ(hello.worker, "rafter-cuda");
    EXPECT_EQ(hello.problem, "no NVIDIA driver is installed");
    EXPECT_EQ(worker.exitStatus, 1);
}

// It checks the size of each attribute, and nothing else.
TEST(WithoutDevice, CublasTakesEveryDescriptor) {
    for (const Workload& given :
         parseWorkloads("gemm batch=2 m=128 n=128 k=128 bias=1 act=relu fast_accum=1 out=bf16,e4m3 "
                        "recipe=bf16,int8,fp8-tensorwise,fp8-rowwise,fp8-block,mxfp8,nvfp4")) {
        const Workload workload = resolvedWords(toWords(given));
        for (const PassPlan& plan : planPass(workload, Pass::Inference, hopper))
            EXPECT_NO_THROW(Matmul(workload, plan, matmulCalls(plan).front().shape))
                << toWords(workload);
    }
}

TEST(WithoutDevice, KernelNamesAreReadable) {
    EXPECT_EQ(readableKernelName("nvjet_tst_128x256"), "nvjet_tst_128x256");
    EXPECT_EQ(readableKernelName("_ZN6rafter12_GLOBAL__N_111clearKernelEPjl"), "clearKernel");
    EXPECT_EQ(readableKernelName("_ZN6rafter9observing12_GLOBAL__N_14scanEPf"), "scan");
    EXPECT_EQ(readableKernelName("_ZN7cutlass6KernelIiEEvT_"), "cutlass::Kernel<int>(int)");
}

#ifdef RAFTER_HAVE_CUDNN

// cuDNN hides the engines that it compiles at run time unless a driver loads, even the toolkit's
// stub. It then compiles the kernel, and fails only when it asks the stub to load it.
class DescribedHopper : public ::testing::Test {
protected:
    void SetUp() override {
        if (hasDriver())
            GTEST_SKIP() << "this machine has a driver, so the tests on the device cover this";
        if (cudnnGetVersion() / 100 != 919)
            GTEST_SKIP() << "this relies on how cuDNN 9.19 behaves, and this is "
                         << cudnnGetVersion();
        if (!SharedLibrary(RAFTER_DRIVER_STUB).isLoaded())
            GTEST_SKIP() << "the toolkit's stub of the driver was not found";
        m_device = describedDevice(readFile(test::dataPath("sm90_device.json")));
    }

    std::optional<EngineChoice> firstEngine(const GraphSpec& spec) const {
        for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
            if (const std::vector<EngineChoice> found = findEngines(spec, m_device, mode);
                !found.empty())
                return found.front();
        }
        return std::nullopt;
    }

    // Of each pass, the plan that the worker would take must leave `ownPasses` to our epilogue.
    void expectCompiles(const std::string& words, std::size_t ownPasses = 0) const {
        SCOPED_TRACE(words);
        const Workload workload = resolvedWords(words);
        ASSERT_EQ(whyLibrariesRefuse(workload, hopper), std::nullopt);
        for (const Pass pass : passesOf(workload)) {
            const std::vector<PassPlan> plans = planPass(workload, pass, hopper);
            std::optional<EngineChoice> engine;
            const auto plan = std::ranges::find_if(plans, [&](const PassPlan& each) {
                return each.method == Method::Graph &&
                       (engine = firstEngine(describeGraph(workload, each)));
            });
            ASSERT_TRUE(engine) << nameOf(pass);
            EXPECT_EQ(plan->epilogue.size(), ownPasses);
            try {
                buildEnginePlan(*engine, m_device);
            } catch (const std::runtime_error& error) {
                EXPECT_THAT(error.what(), ::testing::HasSubstr("cuLibraryLoadData"));
            }
        }
    }

    CudnnDevice m_device;
};

const std::string layer = "conv batch=16 cin=64 cout=64 kernel=3 ";
const std::string image = layer + "size=28x28 pad=1 ";

TEST_F(DescribedHopper, Int8Chains) {
    const std::string chain = " recipe=int8 bias=1 act=relu out=int8";
    expectCompiles(layer + "size=1000 pad=2:0" + chain);
    expectCompiles("conv batch=8 cin=3 cout=64 size=224x224 kernel=7 pad=3 stride=2" + chain);
    expectCompiles(layer + "size=8x16x16 pad=1" + chain);
    expectCompiles("gemm m=512 n=256 k=1024" + chain);
}

TEST_F(DescribedHopper, Fp8Chains) {
    expectCompiles(layer + "size=1000 recipe=fp8-tensorwise fast_accum=1");
    expectCompiles(image + "recipe=fp8-rowwise bias=1 act=relu out=e4m3");
    expectCompiles(layer + "size=8x16x16 pad=2:0x1x1 recipe=fp8-rowwise bias=1 act=relu out=e4m3");
}

TEST_F(DescribedHopper, Fp8BackwardAndTransposed) {
    expectCompiles(image + "recipe=fp8-tensorwise pass=dgrad");
    expectCompiles(image + "recipe=fp8-rowwise pass=wgrad");
    expectCompiles(image + "recipe=fp8-rowwise transposed=1 stride=2 bias=1", 1);
}

TEST_F(DescribedHopper, UnfusedAndDepthwise) {
    expectCompiles(image + "recipe=int8 bias=1 act=relu out=int8 fusion=unfused", 4);
    expectCompiles(image + "recipe=int8 groups=64 bias=1 act=relu out=int8", 1);
}

TEST_F(DescribedHopper, Unquantized) {
    for (const char* recipe : {"fp64", "fp32", "tf32", "fp16", "bf16"})
        expectCompiles(image + "bias=1 act=relu pass=training recipe=" + recipe);
    expectCompiles(image + "layout=nchw bias=1 pass=training");
    expectCompiles(image + "transposed=1 stride=2 output_pad=1 groups=2 pass=training");
    expectCompiles(layer + "size=8x16x16 dilation=2 pass=training");
}

// The table refuses these for lack of an engine, which this would show to have changed.
TEST_F(DescribedHopper, Int8HasNoBackwardEngine) {
    for (const char* pass : {"dgrad", "wgrad"}) {
        const Workload workload = resolvedWords(image + "recipe=int8 pass=" + pass);
        EXPECT_TRUE(whyLibrariesRefuse(workload, hopper));
        for (const PassPlan& plan : planPass(workload, workload.pass, hopper))
            EXPECT_FALSE(firstEngine(describeGraph(workload, plan))) << pass;
    }
}

#endif

} // namespace
} // namespace rafter::gpu
