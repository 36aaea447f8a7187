#pragma once

#include "core/worker/operands.h"

namespace rafter::cpu {

// A stretch of output rows that comes from one set of weights, in the shapes of operands.h.
struct Segment {
    std::int64_t leftRow = 0;
    std::int64_t rightRow = 0;
    std::int64_t outputRow = 0;
    std::int64_t rows = 0;
    std::int64_t firstTerm = 0; // counted through the whole batch; 0 except in a weight gradient
    std::int64_t terms = 0;
};

// One pass of a GEMM or convolution, as the CPU runs it.
struct Product {
    Product(const Workload& asked, Pass onePass);

    Workload workload; // a lowered convolution, and padded groups, are a plain GEMM here
    Pass pass;
    OperandFormat activations;
    DataType outputType;
    std::optional<std::size_t>
        candidate; // for tests, which of the library's kernels; else the fastest
    bool lowered = false;
    std::int64_t channelsFirstImages = 0; // 0 unless activations come and go as nchw
    std::vector<std::int64_t> usefulRows; // of each padded group

    bool isGemm() const { return workload.op() == Operation::Gemm; }
    bool isGrouped() const { return workload.hasExperts(); }
    bool isQuantized() const { return workload.recipe->quantizesActivations(); }
    MatrixShape shape(Side side) const { return operandShape(workload, pass, side); }

    // A GEMM's weight gradient reads dY and X as the other passes store them: as this many
    // transposed matrices. Otherwise 0.
    std::int64_t transposedItems() const;
    MatrixShape storedShape(Side side) const;

    std::vector<Segment> segments() const;

    std::string productStage() const;
};

} // namespace rafter::cpu
