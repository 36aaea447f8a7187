#pragma once

#include "cpu/cast/quantizer.h"
#include "cpu/host/host_case.h"

namespace rafter::cpu {

// What a cast writes, and how to read it back once it has run.
struct CastOutput {
    Buffer codes;
    Buffer scales;
    std::function<QuantizedValues()> values;
};

// The "amax" and "quantize" steps of one operand, and their check.
class CastSteps {
public:
    // `original` holds the values of `input` in the order of cast.shape, and outlives the case.
    CastSteps(HostCase& host, const Cast& cast, Buffer input, const std::byte* original);

    void addAmaxStep(const std::string& stage) const; // if the cast has one
    void addQuantizeStep(const std::string& stage) const;

    const CastOutput& output() const { return m_output; }

private:
    HostCase& m_host;
    Cast m_cast;
    Buffer m_input;
    Buffer m_amax;
    Buffer m_tensorScale;
    CastOutput m_output;
};

// Throws Unsupported for a type that the kernels neither read nor write.
void requireCastable(DataType type);

// The `quantize` operation.
Result measureQuantize(const Workload& workload, const MeasureOptions& options,
                       std::vector<TraceEvent>& trace);

} // namespace rafter::cpu
