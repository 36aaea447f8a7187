#include "core/workload/traffic.h"

#include <algorithm>

namespace rafter {
namespace {

Operands gemmOperands(const Workload& workload, Pass pass) {
    const GemmView view = passView(gemmView(workload), pass);
    // An expert that gets no rows is never read, and has no gradient to write.
    const std::int64_t weightCopies = view.batch * groupsWithRows(workload);
    return {{view.m, view.k, view.batch},
            {view.n, view.k, pass == Pass::Wgrad ? view.batch : weightCopies},
            {view.m, view.n, pass == Pass::Wgrad ? weightCopies : view.batch}};
}

Operands convOperands(const ConvShape& conv, Pass pass) {
    const auto byPosition = [](std::int64_t elements, std::int64_t channels) {
        return Matrix{elements / channels, channels};
    };
    const auto byChannel = [](std::int64_t elements, std::int64_t channels) {
        return Matrix{channels, elements / channels};
    };
    const std::int64_t input = inputElements(conv);
    const std::int64_t output = outputElements(conv);
    const std::int64_t weights = weightElements(conv);
    if (pass == Pass::Dgrad)
        return {byPosition(output, conv.outChannels), byChannel(weights, conv.inChannels),
                byPosition(input, conv.inChannels)};
    if (pass == Pass::Wgrad)
        return {byChannel(output, conv.outChannels), byChannel(input, conv.inChannels),
                byChannel(weights, conv.outChannels)};
    return {byPosition(input, conv.inChannels), byChannel(weights, conv.outChannels),
            byPosition(output, conv.outChannels)};
}

// Only the positions that some tap reads are compulsory.
void keepTouchedInput(const ConvShape& conv, Pass pass, Operands& operands) {
    const std::int64_t positions = touchedInputElements(conv) / conv.inChannels;
    if (pass == Pass::Inference)
        operands.left.rows = positions;
    if (pass == Pass::Wgrad)
        operands.right.columns = positions;
}

} // namespace

double Matrix::elements() const {
    return static_cast<double>(copies * rows * columns);
}

double Matrix::bytes(DataType type) const {
    return static_cast<double>(copies * rows * rowBytes(type, columns));
}

double Matrix::scaleBytes(const Scaling& scaling) const {
    const std::int64_t scales = scaleCount(scaling, rows, columns);
    // One scale covers a whole batched tensor.
    const std::int64_t all = scaling.granularity == Granularity::Tensor ? scales : scales * copies;
    return static_cast<double>(rowBytes(scaling.type, all) + (scaling.withTensorScale ? 4 : 0));
}

Operands operandsOf(const Workload& workload, Pass pass) {
    return workload.op() == Operation::Conv ? convOperands(workload.conv(), pass)
                                            : gemmOperands(workload, pass);
}

DataType outputTypeOf(const Workload& workload, Pass pass) {
    const DataType out = workload.out.value();
    return pass != Pass::Inference && (bitsOf(out) == 8 || out == DataType::Int32)
               ? workload.in.value()
               : out;
}

ProductTraffic productTraffic(const Workload& workload, Pass pass) {
    Operands operands = operandsOf(workload, pass);
    if (workload.op() == Operation::Conv)
        keepTouchedInput(workload.conv(), pass, operands);
    const OperandFormat left = activationFormat(workload);
    // wgrad multiplies two activations.
    const OperandFormat right = pass == Pass::Wgrad ? left : workload.recipe->weight;

    ProductTraffic traffic{.leftBytes = operands.left.bytes(left.element),
                           .rightBytes = operands.right.bytes(right.element),
                           .scaleBytes = operands.left.scaleBytes(left.scaling) +
                                         operands.right.scaleBytes(right.scaling)};
    if (pass != Pass::Inference) {
        traffic.outputBytes = operands.output.bytes(outputTypeOf(workload, pass));
        return traffic;
    }
    const std::vector<EpilogueStep> steps = unfusedSteps(workload);
    traffic.outputBytes =
        operands.output.bytes(steps.empty() ? workload.out.value() : steps.front().from);
    if (workload.hasAddend())
        traffic.addendBytes = operands.output.bytes(workload.out.value());
    if (workload.bias) {
        const DataType type = bitsOf(*workload.out) == 8 ? DataType::Fp32 : *workload.out;
        traffic.biasBytes = Matrix{1, operands.right.rows, operands.right.copies}.bytes(type);
    }
    return traffic;
}

} // namespace rafter
