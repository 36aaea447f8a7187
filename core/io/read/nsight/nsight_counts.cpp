#include "core/io/read/nsight/nsight_counts.h"

#include "core/base/text.h"
#include "core/base/text_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace rafter {
namespace {

using Count = std::optional<double>;

Count firstOf(std::initializer_list<Count> counts) {
    const auto found = std::ranges::find_if(counts, &Count::has_value);
    return found == counts.end() ? std::nullopt : *found;
}

Count times(Count left, Count right) {
    return left && right ? Count(*left * *right) : std::nullopt;
}

Count plus(Count left, Count right) {
    return left && right ? Count(*left + *right) : std::nullopt;
}

// sm__ops_path_tensor_[op_INSTRUCTION_]src_TYPES[_dst_TYPE][_sparsity_on|off]. A counter that
// leaves a part out includes those that name it.
struct TensorCounter {
    std::string instruction, source, destination, sparsity;
    double operations = 0;

    bool includes(const TensorCounter& other) const {
        return this != &other && source == other.source && instruction == other.instruction &&
               (destination.empty() || destination == other.destination) &&
               (sparsity.empty() || sparsity == other.sparsity);
    }
};

TensorCounter tensorCounterNamed(std::string_view name) {
    TensorCounter counter;
    std::string* part = nullptr;
    for (const std::string_view word : splitText(name, '_')) {
        if (isListed(word, "op src dst sparsity"))
            part = word == "op"    ? &counter.instruction
                   : word == "src" ? &counter.source
                   : word == "dst" ? &counter.destination
                                   : &counter.sparsity;
        else if (part)
            *part += word;
    }
    return counter;
}

class LaunchCounter {
public:
    LaunchCounter(const NsightLaunch& launch, bool isVolta, std::optional<Precision> only)
        : m_launch(launch), m_isVolta(isVolta), m_only(only) {}

    LaunchCounts count() {
        const Count clock =
            firstOf({metric("smsp__cycles_elapsed.avg.per_second"),
                     metric("sm__cycles_elapsed.avg.per_second"), metric("sm frequency")});
        m_cycles = firstOf({metric("smsp__cycles_elapsed.avg"), metric("sm__cycles_elapsed.avg")});
        m_counts.seconds = firstOf({metric("gpu__time_duration.sum"),
                                    metric("gpu__time_duration.avg"), metric("duration")});
        if (!m_counts.seconds && clock >= 1)
            m_counts.seconds = times(firstOf({m_cycles, metric("elapsed cycles")}), 1 / *clock);
        m_cycles = firstOf({m_cycles, times(m_counts.seconds, clock)});
        countTraffic();
        countArithmetic();
        return std::move(m_counts);
    }

private:
    Count metric(std::string_view name) const {
        const auto found = m_launch.metrics.find(name);
        return found == m_launch.metrics.end() ? std::nullopt : Count(found->second);
    }

    // The roofline sections collect rates, not sums.
    Count total(const std::string& counter) const {
        return firstOf({metric(counter + ".sum"),
                        times(metric(counter + ".sum.per_cycle_elapsed"),
                              counter.starts_with("sm") ? m_cycles : Count()),
                        times(metric(counter + ".sum.per_second"), m_counts.seconds)});
    }

    void countTraffic() {
        constexpr double sectorBytes = 32;
        const auto both = [&](const std::string& stem) {
            return plus(total(stem + "read"), total(stem + "write"));
        };
        m_counts.dramBytes =
            firstOf({metric("dram__bytes.sum"), both("dram__bytes_"), both("dram__bytes_op_"),
                     times(both("dram__sectors_"), sectorBytes),
                     times(both("dram__sectors_op_"), sectorBytes), total("dram__bytes"),
                     times(metric("memory throughput"), m_counts.seconds)});
        m_counts.l2Bytes =
            firstOf({total("lts__t_bytes"), times(total("lts__t_sectors"), sectorBytes)});
        m_counts.l1Bytes =
            firstOf({total("l1tex__t_bytes"), times(total("l1tex__t_sectors"), sectorBytes)});
    }

    Count instructions(const std::string& opcode) const {
        const std::string counter = "__sass_thread_inst_executed_op_" + opcode + "_pred_on";
        return firstOf({total("sm" + counter), total("smsp" + counter),
                        times(times(metric("derived__smsp" + counter + "_x2"), 0.5), m_cycles),
                        times(times(metric("derived__smsp" + counter + "_x4"), 0.25), m_cycles)});
    }

    // Returns the instructions that were not counted.
    Names countScalarArithmetic() {
        Names uncounted;
        for (const auto& [letter, precision] :
             {std::pair("d", Precision::Fp64), {"f", Precision::Fp32}, {"h", Precision::Fp16}}) {
            const Count fused = instructions(letter + std::string("fma"));
            const Count added = instructions(letter + std::string("add"));
            const Count multiplied = instructions(letter + std::string("mul"));
            // A half-precision instruction works on a pair, as Nsight's own roofline counts it.
            const double lanes = precision == Precision::Fp16 ? 2 : 1;
            if (fused)
                m_counts.flops[precision] +=
                    lanes * (2 * *fused + added.value_or(0) + multiplied.value_or(0));
            for (const auto& [name, count] :
                 {std::pair("add", added), {"mul", multiplied}, {"fma", fused}}) {
                if (!count && m_only.value_or(precision) == precision)
                    uncounted.push_back(letter + std::string(name));
            }
        }
        return uncounted;
    }

    std::vector<TensorCounter> tensorCounters() const {
        constexpr std::size_t mostCounters = 500;
        std::vector<TensorCounter> counters;
        std::string previous;
        for (const auto& [name, value] : m_launch.metrics) {
            const std::string stem = name.substr(0, name.find('.'));
            if (stem == previous || !stem.starts_with("sm__ops_path_tensor_") ||
                counters.size() > mostCounters)
                continue;
            previous = stem;
            // Blackwell counts the same work again under a name with _realtime.
            std::string plainStem = stem;
            replaceAll(plainStem, "_realtime", "");
            if (plainStem != stem && total(plainStem))
                continue;
            if (const Count operations = total(stem)) {
                counters.push_back(tensorCounterNamed(plainStem));
                counters.back().operations = *operations;
            }
        }
        return counters;
    }

    // Counters with and without an instruction or a destination are views of the same work: the
    // largest counts.
    double countTensorArithmetic() {
        const std::vector<TensorCounter> counters = tensorCounters();
        std::map<std::tuple<std::string, bool, bool>, double> views;
        for (const TensorCounter& counter : counters) {
            if (std::ranges::none_of(counters,
                                     [&](const auto& other) { return other.includes(counter); }))
                views[{counter.source, counter.instruction.empty(), counter.destination.empty()}] +=
                    counter.operations;
        }
        std::map<Precision, double> largest;
        for (const auto& [view, operations] : views) {
            const std::string& source = std::get<0>(view);
            if (const auto precision = containsAny(source, {"fp8", "fp6"})
                                           ? Precision::Fp8
                                           : fromName<Precision>(source))
                largest[*precision] = std::max(largest[*precision], operations);
        }
        double sum = 0;
        for (const auto& [precision, operations] : largest) {
            if (operations > 0)
                m_counts.flops[precision] += operations;
            sum += operations;
        }
        return sum;
    }

    Count tensorInstructions() const {
        return firstOf({total("sm__inst_executed_pipe_tensor"),
                        total("smsp__inst_executed_pipe_tensor"),
                        m_isVolta ? total("sm__inst_executed_pipe_tensor_op_hmma") : Count()});
    }

    // A zero for one type or one instruction says nothing about the others.
    bool tensorCoresWereIdle() const {
        const std::vector<TensorCounter> counters = tensorCounters();
        if (std::ranges::any_of(
                counters, [](const TensorCounter& counter) { return counter.operations > 0; }))
            return false;
        // The tensor pipe also runs HFMA2.MMA, which is among the half-precision instructions. The
        // pipe counts warps, and those count threads.
        constexpr double warpThreads = 32;
        const Count warps = tensorInstructions();
        const Count threads = instructions("hfma");
        if (warps && (*warps == 0 || threads == *warps * warpThreads))
            return true;
        const auto isCounted = [&](const char* type) {
            return std::ranges::any_of(counters, [&](const TensorCounter& counter) {
                return containsText(counter.source, type);
            });
        };
        // A device without fp8 has no such counter, so there HFMA2.MMA must be able to explain the
        // pipe.
        if (std::ranges::all_of(std::array{"fp16", "bf16", "tf32", "int8", "fp64"}, isCounted) &&
            (isCounted("fp8") || (warps && threads >= *warps)))
            return true;
        bool wholePipeSeen = false;
        for (const auto& [name, value] : m_launch.metrics) {
            if (containsText(name, "pipe_tensor") && value > 0)
                return false;
            wholePipeSeen |= containsAny(name, {"pipe_tensor.", "pipe_tensor_cycles_active"});
        }
        return wholePipeSeen;
    }

    void countArithmetic() {
        const Names uncounted = countScalarArithmetic();
        if (countTensorArithmetic() > 0)
            return;
        // Volta has one tensor instruction. Later chips have several, of different sizes.
        constexpr double voltaInstructionFlops = 512;
        if (m_isVolta && tensorInstructions() > 0) {
            m_counts.flops[Precision::Fp16] += voltaInstructionFlops * *tensorInstructions();
            return;
        }
        Names missing;
        if (!tensorCoresWereIdle())
            missing.emplace_back("tensor-core FLOPs (sm__ops_path_tensor_* for every type, or a "
                                 "sm__inst_executed_pipe_tensor.sum of 0)");
        if (!uncounted.empty())
            missing.push_back(
                fmt::format("the FLOPs of {} (sm__sass_thread_inst_executed_op_*_pred_on.sum)",
                            joinText(uncounted, ", ")));
        if (!uncounted.empty() && missing.size() == 1 && !m_only)
            missing.back() +=
                "; if all its arithmetic is in one precision, say so, as in recipe=fp32";
        m_counts.missingFlops =
            m_counts.flops.empty() && !missing.empty()
                ? "FLOPs (sm__sass_thread_inst_executed_op_* and sm__ops_path_tensor_*)"
                : joinText(missing, " and ");
    }

    const NsightLaunch& m_launch;
    bool m_isVolta;
    std::optional<Precision> m_only;
    LaunchCounts m_counts;
    Count m_cycles;
};

} // namespace

LaunchCounts countLaunch(const NsightLaunch& launch, bool isVolta, std::optional<Precision> only) {
    return LaunchCounter(launch, isVolta, only).count();
}

} // namespace rafter
