#include "core/io/read/torch/trace_rows.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// PyTorch calls both float; only the kernel's name tells.
bool runsInTf32(const std::string& kernel) {
    return containsAny(lowerCase(kernel), {"tf32", "s1688gemm", "tensorop_s1688", "tensor16x8x8"});
}

} // namespace

bool TraceRows::add(const ProductCall& product, double seconds, const std::string& kernel) {
    const auto [entry, isNew] =
        m_placings.try_emplace({product.event.call, product.outerCall, runsInTf32(kernel)});
    Placing& placing = entry->second;
    if (isNew)
        placing = place(product, kernel);
    if (placing.problem.empty())
        m_rows[placing.row].seconds.push_back(seconds);
    else
        omit(m_events.calls[product.event.call], seconds, placing.problem);
    return placing.problem.empty();
}

void TraceRows::omit(const OperatorCall& call, double seconds, const std::string& reason) {
    Omitted& omitted =
        m_omitted[reason][call.collective.name.empty() ? call.name : call.collective.name];
    ++omitted.calls;
    omitted.seconds += seconds;
}

std::vector<TraceRow> TraceRows::finish(std::vector<std::string>& notes) {
    for (const auto& [reason, operators] : m_omitted) {
        constexpr std::size_t mostListed = 6;
        std::vector<std::pair<std::string, Omitted>> listed(operators.begin(), operators.end());
        std::ranges::stable_sort(listed, std::greater(),
                                 [](const auto& entry) { return entry.second.seconds; });
        while (listed.size() > mostListed) {
            auto& [name, rest] = listed[mostListed - 1];
            name = "others";
            rest.calls += listed.back().second.calls;
            rest.seconds += listed.back().second.seconds;
            listed.pop_back();
        }
        Names calls;
        for (const auto& [name, omitted] : listed)
            calls.push_back(fmt::format(
                "{} × {}{}", omitted.calls, elided(name, 80),
                omitted.seconds > 0 ? " (" + formatSeconds(omitted.seconds) + ")" : ""));
        addOnce(notes, fmt::format("No rows for {}: {}", joinText(calls, ", "), reason));
    }
    for (TraceRow& row : m_rows)
        row.workload.count = std::ssize(row.seconds);
    std::ranges::stable_partition(m_rows,
                                  [](const TraceRow& row) { return row.workload.isProduct(); });
    return std::move(m_rows);
}

TraceRows::Placing TraceRows::place(const ProductCall& product, const std::string& kernel) {
    try {
        const OperatorCall& call = m_events.calls[product.event.call];
        auto [workload, bothGradients] = workloadOfCall(
            call, product.outerCall ? &m_events.calls[*product.outerCall] : nullptr, m_supplied);
        if (workload.recipe == findRecipe("fp32") && runsInTf32(kernel))
            workload.recipe = findRecipe("tf32");
        const auto [entry, isNew] =
            m_rowsByWords.try_emplace({toWords(workload), bothGradients}, m_rows.size());
        if (isNew)
            m_rows.push_back(
                {std::move(workload), {}, kernel, bothGradients, !call.strides.empty()});
        return {entry->second};
    } catch (const InputError& error) {
        return {0, error.what()};
    }
}

} // namespace rafter
