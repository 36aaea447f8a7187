#pragma once

#include "tests/read/reading.h"

#include <fmt/format.h>

#include <map>

namespace rafter::test {

// Writes a PyTorch trace, one event after another.
class TraceBuilder {
public:
    // `inputs` are as in "bf16[16,64] f32[16,1] - 15": tensors, a missing one, and a number.
    TraceBuilder& open(const std::string& name, const std::string& inputs = "") {
        static const std::map<std::string, std::string, std::less<>> types = {
            {"bf16", "c10::BFloat16"},       {"f16", "c10::Half"},  {"f32", "float"},
            {"f8", "c10::Float8_e4m3fn"},    {"i8", "signed char"}, {"u8", "unsigned char"},
            {"e8m0", "c10::Float8_e8m0fnu"}, {"i32", "int"}};
        Names dims;
        Names kinds;
        Names values;
        for (const std::string_view input : splitText(inputs, ' ')) {
            const std::size_t bracket = input.find('[');
            const bool isTensor = bracket != input.npos;
            dims.emplace_back(isTensor ? input.substr(bracket) : "[]");
            kinds.push_back(fmt::format("\"{}\"", isTensor
                                                      ? types.find(input.substr(0, bracket))->second
                                                  : input == "-" ? ""
                                                                 : "Scalar"));
            values.push_back(fmt::format("\"{}\"", isTensor || input == "-" ? "" : input));
        }
        m_open.push_back(
            {"cpu_op", name, m_now++,
             fmt::format(R"("Input Dims": [{}], "Input type": [{}], "Concrete Inputs": [{}])",
                         joinText(dims, ","), joinText(kinds, ","), joinText(values, ","))});
        return *this;
    }

    TraceBuilder& annotate(const std::string& name) {
        m_open.push_back({"user_annotation", name, m_now++, ""});
        return *this;
    }

    TraceBuilder& close() {
        const Open last = m_open.back();
        m_open.pop_back();
        add(last.category, last.name, last.start, ++m_now - last.start, last.arguments);
        ++m_now;
        return *this;
    }

    TraceBuilder& runtime(const std::string& name, const std::string& kernel = "") {
        add("cuda_runtime", name, m_now, 1,
            fmt::format(R"("correlation": {}, "kernel": "{}")", ++m_correlation, kernel));
        m_now += 2;
        return *this;
    }

    // Belongs to the last runtime call.
    TraceBuilder& kernel(const std::string& name, int microseconds, int grid = 1, int stream = 7) {
        add("kernel", name, m_gpuNow, microseconds,
            fmt::format(R"("correlation": {}, "stream": {}, "grid": [{}, 1, 1])", m_correlation,
                        stream, grid));
        m_gpuNow += microseconds;
        return *this;
    }

    TraceBuilder& launch(const std::string& name, int microseconds = 10, int grid = 1) {
        return runtime("cudaLaunchKernel").kernel(name, microseconds, grid);
    }

    Source source() const { return Source::pasted("[" + joinText(m_events, ",\n") + "]"); }

private:
    struct Open {
        std::string category, name;
        int start = 0;
        std::string arguments;
    };

    void add(const std::string& category, const std::string& name, int start, int duration,
             const std::string& arguments) {
        m_events.push_back(fmt::format(
            R"({{"ph": "X", "cat": "{}", "name": "{}", "ts": {}, "dur": {}, "args": {{{}}}}})",
            category, name, start, duration, arguments));
    }

    Names m_events;
    std::vector<Open> m_open;
    int m_now = 1;
    int m_gpuNow = 100;
    int m_correlation = 0;
};

} // namespace rafter::test
