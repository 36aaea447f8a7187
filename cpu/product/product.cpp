#include "cpu/product/product.h"

#include "core/workload/stages.h"

#include <algorithm>

namespace rafter::cpu {

Product::Product(const Workload& asked, Pass onePass)
    : workload(asked), pass(onePass), activations(activationFormat(asked)),
      outputType(outputTypeOf(asked, onePass)) {
    if (asked.isChannelsFirst())
        channelsFirstImages = asked.conv().batch;

    const GemmView view = gemmView(asked);
    if (asked.isLowered()) {
        lowered = true;
        workload.shape = GemmShape{.m = view.m, .n = view.n, .k = view.k};
    } else if (isGrouped() && asked.gemm().rows == GroupRows::Padded) {
        usefulRows = groupRows(asked);
        workload.gemm() = {view.batch * asked.gemm().groups, std::ranges::max(usefulRows), view.n,
                           view.k};
    }
}

std::int64_t Product::transposedItems() const {
    return isGemm() && pass == Pass::Wgrad ? workload.gemm().batch : 0;
}

MatrixShape Product::storedShape(Side side) const {
    const MatrixShape given = shape(side);
    const std::int64_t items = transposedItems();
    if (items == 0 || side == Side::Output)
        return given;
    return {items * given.columns, given.rows / items};
}

std::vector<Segment> Product::segments() const {
    if (!isGemm())
        return {{.rows = shape(Side::Output).rows}};
    const GemmShape& gemm = workload.gemm();
    const GemmView view = passView(gemmView(workload), pass);
    const std::vector<std::int64_t> rowsOfGroups = groupRows(workload);
    std::vector<Segment> all;
    std::int64_t row = 0;
    for (std::int64_t weights = 0; weights < gemm.batch * gemm.groups; ++weights) {
        const std::int64_t item = weights / gemm.groups;
        const std::int64_t rows = rowsOfGroups[weights % gemm.groups];
        if (pass == Pass::Wgrad)
            all.push_back({item * gemm.n, item * gemm.k, weights * gemm.n, gemm.n, row, rows});
        else if (rows > 0)
            all.push_back({row, weights * view.n, row, rows, 0, view.k});
        row += rows;
    }
    return all;
}

std::string Product::productStage() const {
    return pass == Pass::Inference ? nameOf(workload.op()) : nameOf(pass);
}

} // namespace rafter::cpu
