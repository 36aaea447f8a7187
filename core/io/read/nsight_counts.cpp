#include "core/io/read/nsight_counts.h"

#include "core/base/text.h"
#include "core/io/read/text_input.h"

#include <fmt/format.h>

#include <algorithm>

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
    explicit LaunchCounter(const NsightLaunch& launch) : m_launch(launch) {}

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

    // Returns the precisions that were not counted in full.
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
            if (!fused || !added || !multiplied)
                uncounted.push_back(nameOf(precision));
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
            if (const Count operations = total(stem)) {
                counters.push_back(tensorCounterNamed(stem));
                counters.back().operations = *operations;
            }
        }
        return counters;
    }

    // Counters by instruction and by type alone are two views of the same work: the larger counts.
    double countTensorArithmetic() {
        const std::vector<TensorCounter> counters = tensorCounters();
        std::map<std::pair<std::string, bool>, double> views;
        for (const TensorCounter& counter : counters) {
            if (std::ranges::none_of(counters,
                                     [&](const auto& other) { return other.includes(counter); }))
                views[{counter.source, counter.instruction.empty()}] += counter.operations;
        }
        std::map<Precision, double> largest;
        for (const auto& [view, operations] : views) {
            const std::string& source = view.first;
            if (const auto precision = containsAny(source, {"fp8", "fp6"})
                                           ? Precision::Fp8
                                           : fromName<Precision>(source))
                largest[*precision] = std::max(largest[*precision], operations);
        }
        double sum = 0;
        for (const auto& [precision, operations] : largest) {
            m_counts.flops[precision] += operations;
            sum += operations;
        }
        return sum;
    }

    // Empty if no metric tells.
    std::optional<bool> usedTensorCores() const {
        std::optional<bool> used;
        for (const auto& [name, value] : m_launch.metrics) {
            if (containsText(name, "pipe_tensor") ||
                (containsText(name, "path_tensor") && value > 0))
                used = used.value_or(false) || value > 0;
        }
        return used;
    }

    void countArithmetic() {
        const Names uncounted = countScalarArithmetic();
        if (countTensorArithmetic() > 0)
            return;
        const std::optional<bool> used = usedTensorCores();
        const bool anyWork =
            std::ranges::any_of(m_counts.flops, [](const auto& entry) { return entry.second > 0; });
        const bool namedAsTensor = containsAny(
            lowerCase(m_launch.kernel), {"tensorop", "gmma", "wmma", "hmma", "imma", "884", "1688",
                                         "16816", "16832", "nvjet", "flash", "fmha"});
        if (!anyWork && !uncounted.empty())
            m_counts.missingFlops =
                "FLOPs (sm__sass_thread_inst_executed_op_* and sm__ops_path_tensor_*)";
        else if (used.value_or(namedAsTensor))
            m_counts.missingFlops = "tensor-core FLOPs (sm__ops_path_tensor_*), which a count of "
                                    "instructions cannot give";
        if (!uncounted.empty())
            m_counts.warnings.push_back(fmt::format("Arithmetic in {} was not counted in full.",
                                                    joinText(uncounted, ", ")));
        if (!used)
            m_counts.warnings.emplace_back(
                "No metric tells whether it used tensor cores, whose work would be missing.");
    }

    const NsightLaunch& m_launch;
    LaunchCounts m_counts;
    Count m_cycles;
};

} // namespace

LaunchCounts countLaunch(const NsightLaunch& launch) {
    return LaunchCounter(launch).count();
}

} // namespace rafter
