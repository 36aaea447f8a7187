#pragma once

#include "gpu/cublas/cublas.h"
#include "gpu/rules/matmul_calls.h"

namespace rafter::gpu {

// The pointers that the plan does not use are null.
struct MatmulPointers {
    const void* left = nullptr;
    const void* right = nullptr;
    void* output = nullptr;
    const void* leftScales = nullptr;
    const void* rightScales = nullptr;
    const void* bias = nullptr;
    const void* outputMultiplier = nullptr;
    const void* alpha = nullptr; // on the device, with beta; otherwise they are 1 and 0
    const void* beta = nullptr;
    void* workspace = nullptr;
};

// For a grouped call, arrays on the device of each group's extents, as 32-bit integers. Its
// MatmulPointers then point to arrays of addresses, and its shape is that of an average group.
struct GroupExtents {
    int groups = 0;
    const void* rows = nullptr;
    const void* columns = nullptr;
    const void* depths = nullptr;
};

// None leaves the choice to the library, at each call.
using MatmulAlgorithm = std::optional<cublasLtMatmulHeuristicResult_t>;

// cuBLASLt's descriptors for one shape. The library is column-major, so it is given the transposed
// product: its A is our right operand and its B our left, and its rows are our columns.
class Matmul {
public:
    Matmul(const Workload& workload, const PassPlan& plan, const MatmulShape& shape,
           const GroupExtents& groups = {});

    using Preference = Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy>;

    Preference preference(std::int64_t workspaceBytes) const;
    // The library's best few algorithms, best first. It reads only the alignment of the pointers.
    std::vector<MatmulAlgorithm> candidates(const Cublas& cublas,
                                            const MatmulPointers& pointers) const;

    void run(const Cublas& cublas, const MatmulAlgorithm& algorithm, const MatmulPointers& pointers,
             cudaStream_t stream) const;

private:
    using MatrixLayout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

    struct Extent {
        std::int64_t value;
        const void* ofGroups;
    };

    MatrixLayout layoutOf(const MatmulOperand& operand, Extent outer, Extent inner) const;
    template <typename Value>
    void set(cublasLtMatmulDescAttributes_t attribute, const Value& value) const;
    void point(const MatmulPointers& pointers) const;

    MatmulShape m_shape;
    int m_groups;
    Precision m_arithmetic;
    Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> m_operation;
    MatrixLayout m_a;
    MatrixLayout m_b;
    MatrixLayout m_c; // only for an fp8 output; otherwise D stands in for C
    MatrixLayout m_d;
};

// "TN" and the like, as cuBLAS's kernels are known by.
std::string layoutName(const MatmulShape& shape);

} // namespace rafter::gpu
