#include "tests/quant/observer_cases.h"

namespace rafter {
namespace {

Observation observeValues(const std::string& words,
                          const std::vector<std::vector<float>>& batches) {
    ReferenceObserver reference(parseWorkload("observer shape=1 " + words).observer());
    for (const std::vector<float>& batch : batches)
        reference.observe(batch.data(), {1, 1, std::ssize(batch)});
    return reference.observation();
}

TEST(ReferenceObserver, MatchesPyTorch) {
    for (const test::PyTorchCase& entry : test::pyTorchCases()) {
        entry.expectMatch([&](const ObserverSpec& observer) {
            ReferenceObserver reference(observer);
            for (const test::ObserverBatch& batch : entry.batches)
                reference.observe(batch.values.data(), layoutOf(batch.fit(observer)));
            return reference.observation();
        });
    }
}

TEST(ReferenceObserver, ExtremeRangesGiveUsableParameters) {
    const std::vector<std::vector<std::vector<float>>> series = {
        {{-largestFloat, -largestFloat}, {largestFloat, largestFloat}, {-largestFloat, 0}},
        {{0, 1e-45F}, {-1e-45F, 0}},
        {{1, 1 + 0x1p-23F}, {-1e38F, 1e38F}},
        {{1e30F, 1e30F}, {1e30F, 2e30F}}};
    for (const char* kind : {"minmax", "moving-average", "histogram"}) {
        for (const auto& batches : series) {
            const Observation result = observeValues(std::string("kind=") + kind, batches);
            EXPECT_TRUE(isFinite(result.scale[0]) && result.scale[0] > 0) << kind;
            EXPECT_TRUE(result.zeroPoint[0] >= 0 && result.zeroPoint[0] <= 255) << kind;
            EXPECT_EQ(std::reduce(result.histogram.begin(), result.histogram.end()),
                      result.histogram.empty() ? 0 : 2 * batches.size());
        }
    }
}

TEST(ReferenceObserver, ABatchWithNothingFiniteIsCountedAndChangesNothing) {
    const Observation result =
        observeValues("kind=moving-average", {{NAN}, {-1, 2, INFINITY}, {-INFINITY, NAN, NAN}});
    EXPECT_EQ(result.min, std::vector{-1.0F});
    EXPECT_EQ(result.max, std::vector{2.0F});
    EXPECT_EQ(result.nanCount, 3U);
    EXPECT_EQ(result.infinityCount, 2U);
}

TEST(ReferenceObserver, CountsBeyond32BitsSurviveRebinning) {
    ObserverState state(parseWorkload("observer shape=1 kind=histogram bins=2").observer());
    constexpr std::uint64_t many = (std::uint64_t{1} << 40) + 1;
    state.addToHistogram({0, 1}, std::vector<std::uint64_t>{many, 1});
    state.addToHistogram({0, 4}, std::vector<std::uint64_t>{1, 1});
    EXPECT_THAT(state.observation().histogram, testing::ElementsAre(many + 2, 1));
}

} // namespace
} // namespace rafter
