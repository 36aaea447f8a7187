#pragma once

#include "core/io/read/torch/trace_links.h"
#include "core/io/read/torch/trace_operators.h"

#include <map>
#include <tuple>

namespace rafter {

// The calls of one operator and shape.
struct TraceRow {
    Workload workload;
    std::vector<double> seconds;
    std::string kernel;
    bool bothGradients = false;
    bool hasStrides = false; // without them, a convolution's layout is assumed
};

// Gathers calls into rows. Products come first, in the order in which they first ran.
class TraceRows {
public:
    TraceRows(const TraceEvents& events, const SuppliedShapes& supplied)
        : m_events(events), m_supplied(supplied) {}

    // False if the trace lacks something that the row needs.
    bool add(const ProductCall& product, double seconds, const std::string& kernel);
    void omit(const OperatorCall& call, double seconds, const std::string& reason);

    // Adds a note for each reason that left calls without a row.
    std::vector<TraceRow> finish(std::vector<std::string>& notes);

private:
    struct Placing {
        std::size_t row = 0;
        std::string problem;
    };
    struct Omitted {
        std::int64_t calls = 0;
        double seconds = 0;
    };

    Placing place(const ProductCall& product, const std::string& kernel);

    const TraceEvents& m_events;
    SuppliedShapes m_supplied;
    std::vector<TraceRow> m_rows;
    std::map<std::tuple<std::uint32_t, std::optional<std::uint32_t>, bool>, Placing> m_placings;
    std::map<std::pair<std::string, bool>, std::size_t> m_rowsByWords;
    std::map<std::string, std::map<std::string, Omitted>> m_omitted; // by reason, then operator
};

} // namespace rafter
