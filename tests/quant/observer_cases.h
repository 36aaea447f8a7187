#pragma once

#include "core/quant/buffers.h"
#include "core/quant/observer_state.h"
#include "core/quant/reference_observer.h"
#include "core/quant/seeded_data.h"
#include "core/workload/words.h"
#include "tests/quant/reference_json.h"
#include "tests/quant/stored_forms.h"

#include <algorithm>
#include <numeric>

// What the tests of the reference, of the CPU worker and of the CUDA kernels all run.
namespace rafter::test {

struct ObserverBatch {
    std::vector<std::int64_t> shape;
    std::vector<float> values;

    ObserverSpec fit(ObserverSpec observer) const {
        observer.shape = shape;
        return observer;
    }
};

// One observer on one series of batches, as PyTorch ran it.
class PyTorchCase {
public:
    PyTorchCase(nlohmann::json entry, const nlohmann::json& inputs) : m_entry(std::move(entry)) {
        for (const nlohmann::json& batch : inputs.at(m_entry.at("input").get<std::string>())) {
            std::vector<float> values = floatsOf(batch.at("data"));
            if (m_entry.contains("repeat"))
                values = repeated(values, m_entry["repeat"]);
            batches.push_back({batch.at("shape"), values});
            if (m_entry.contains("repeat"))
                batches.back().shape = {1, std::ssize(values)};
        }
        if (batches.empty())
            batches.push_back({{1, 0}, {}});
        std::string kind = m_entry.at("observer");
        std::replace(kind.begin(), kind.end(), '_', '-');
        observer = {.kind = fromName<ObserverKind>(kind).value(),
                    .shape = batches.front().shape,
                    .axis = m_entry.value("ch_axis", 0),
                    .bins = m_entry.value("bins", 2048),
                    .momentum = m_entry.value("averaging_constant", 0.01)};
        name = m_entry.at("input").get<std::string>() + ", " + kind;
    }

    // Calls run(observer) with each scheme and type, and compares the Observation that it returns.
    template <typename Run>
    void expectMatch(const Run& run) const {
        for (const nlohmann::json& result : m_entry.at("results")) {
            SCOPED_TRACE(name + ": " + result.dump());
            ObserverSpec variant = observer;
            variant.scheme = fromName<Scheme>(result.at("scheme").get<std::string>()).value();
            variant.quantizedType =
                fromName<QuantizedType>(result.at("dtype").get<std::string>()).value();
            variant.reduceRange = result.at("reduce_range");
            const Observation actual = run(variant);
            expectState(actual);
            expectParams(actual, result, codeRangeOf(variant));
        }
    }

    std::string name;
    ObserverSpec observer;
    std::vector<ObserverBatch> batches;

private:
    static std::vector<float> repeated(const std::vector<float>& values, int times) {
        std::vector<float> all;
        for (int time = 0; time < times; ++time)
            all.insert(all.end(), values.begin(), values.end() - 2);
        all.insert(all.end(), values.end() - 2, values.end());
        return all;
    }

    void expectState(const Observation& actual) const {
        if (!m_entry.at("min").empty()) {
            EXPECT_EQ(actual.min, floatsOf(m_entry["min"]));
            EXPECT_EQ(actual.max, floatsOf(m_entry["max"]));
        }
        if (m_entry.contains("search_min")) {
            EXPECT_EQ(actual.rangeMin, std::vector{floatOf(m_entry["search_min"])});
            EXPECT_EQ(actual.rangeMax, std::vector{floatOf(m_entry["search_max"])});
            EXPECT_EQ(std::reduce(actual.histogram.begin(), actual.histogram.end()),
                      m_entry["histogram_total"].get<double>());
        }
    }

    static void expectParams(const Observation& actual, const nlohmann::json& result,
                             CodeRange codes) {
        if (result.contains("scale")) {
            EXPECT_EQ(actual.scale, floatsOf(result["scale"]));
        }
        // PyTorch refuses reduced symmetric quint8, or gives it a zero point outside the type.
        if (result.contains("error") || result["zero_point"][0] > codes.highest) {
            EXPECT_THAT(actual.zeroPoint, testing::Each(actual.min[0] > actual.max[0] ? 0 : 64));
        } else {
            EXPECT_EQ(actual.zeroPoint, result["zero_point"].get<std::vector<std::int32_t>>());
        }
    }

    nlohmann::json m_entry;
};

inline std::vector<PyTorchCase> pyTorchCases() {
    const nlohmann::json file = referenceJson("observers.json");
    std::vector<PyTorchCase> cases;
    for (const nlohmann::json& entry : file.at("cases"))
        cases.emplace_back(entry, file.at("inputs"));
    EXPECT_EQ(cases.size(), 99U);
    return cases;
}

// Two batches for an observer, the second wider than the first, with strays in it if asked for.
inline std::vector<std::vector<std::byte>> growingBatches(const ObserverSpec& observer,
                                                          bool withStrays) {
    std::vector<std::vector<std::byte>> batches;
    std::vector<float> values(layoutOf(observer).elements());
    for (const Distribution distribution : {Distribution::Uniform, Distribution::Normal}) {
        const SeededData data(distribution, 1, 0);
        data.fill(values);
        if (withStrays && !batches.empty()) {
            for (int stray = 0; stray < 9; ++stray)
                values[data.bitsAt(-stray) % values.size()] = stray % 2 == 0 ? INFINITY : -INFINITY;
            values.front() = NAN;
            values.back() = -NAN;
        }
        batches.push_back(encodeValues(observer.type, values));
    }
    return batches;
}

inline Observation referenceObservation(const ObserverSpec& observer,
                                        const std::vector<std::vector<std::byte>>& batches) {
    ReferenceObserver reference(observer);
    for (const std::vector<std::byte>& batch : batches)
        reference.observe(batch.data(), layoutOf(observer));
    return reference.observation();
}

// Compares every element with the formula; NaN must stay NaN.
inline void expectFakeQuantized(const ObserverSpec& observer, const Observation& state,
                                const void* input, const void* output) {
    const ChannelLayout layout = layoutOf(observer);
    const CodeRange codes = codeRangeOf(observer);
    std::vector<float> expected(layout.elements());
    std::vector<float> actual(expected.size());
    decodeValues(observer.type, input, expected);
    decodeValues(observer.type, output, actual);
    float* value = expected.data();
    for (std::int64_t run = 0; run < layout.outer * layout.channels; ++run) {
        const float scale = state.scale[run % layout.channels];
        const auto zero = static_cast<float>(state.zeroPoint[run % layout.channels]);
        for (const float* end = value + layout.inner; value < end; ++value) {
            const float code = nearbyintf(*value * (1 / scale)) + zero;
            *value = (clampFloat(code, codes.lowest, codes.highest) - zero) * scale;
        }
    }
    roundValues(observer.type, expected);
    const auto same = [](float one, float other) {
        return one == other || (one != one && other != other);
    };
    const float* first = actual.data();
    EXPECT_EQ(std::mismatch(first, first + actual.size(), expected.data(), same).first - first,
              layout.elements());
}

} // namespace rafter::test
