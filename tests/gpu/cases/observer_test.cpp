#include "tests/gpu/cases/on_gpu.h"
#include "tests/quant/observer_cases.h"

namespace rafter::gpu {
namespace {

using ObserverOnGpu = OnGpu;

TEST_F(ObserverOnGpu, CarriesStateOverBatchesAsPyTorchDoes) {
    for (const test::PyTorchCase& entry : test::pyTorchCases()) {
        entry.expectMatch([&](const ObserverSpec& observer) {
            Observation observation;
            for (const test::ObserverBatch& batch : entry.batches) {
                const auto bytes = std::as_bytes(std::span(batch.values));
                const bool first = &batch == entry.batches.data();
                observation =
                    backendOn(0).observe({batch.fit(observer), first, std::ssize(bytes)}, bytes);
            }
            return observation;
        });
    }
}

TEST_F(ObserverOnGpu, EveryScanKernelVerifiesInSixteenBits) {
    expectVerified({"observer kind=per-channel shape=1x2x16391,3x9x27,301x3x1 axis=1 "
                    "dtype=fp16,bf16 fake_quantize=1",
                    "observer kind=histogram shape=9001 bins=2048,9000 dtype=bf16 act=relu"});
}

} // namespace
} // namespace rafter::gpu
