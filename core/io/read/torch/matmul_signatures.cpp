#include "core/io/read/torch/matmul_signatures.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/torch/trace_products.h"

#include <algorithm>

namespace rafter {
namespace {

struct MatmulSignature {
    std::string_view names; // without the library; a final * stands for any ending
    std::string_view roles; // of the arguments in order; _ is one that does not matter
    int noTensorAt = -1;    // an overload applies only if this argument is there, and is no tensor
};

// The first row that fits a call applies.
constexpr MatmulSignature matmulSignatures[] = {
    // PyTorch
    {"mm bmm _int_mm", "a b out"},
    {"addmm baddbmm", "addend a b out beta", 5},
    {"addmm addmm_ baddbmm baddbmm_ _addmm_activation", "addend a b beta"},
    {"mv", "b a"},
    {"addmv addmv_", "addend b a beta"},
    {"_scaled_mm", "a b bias out _ _ _ fast", 3}, // before 2.5, with one scale a tensor
    {"_scaled_mm", "a b a_scale b_scale bias _ out fast"},
    {"_scaled_mm_v2", "a b _ a_kind _ _ b_kind _ bias out _ fast"},
    {"_scaled_addmm _scaled_addmm_", "addend a b _ a_kind _ _ b_kind _ _ beta _ fast"},
    {"_grouped_mm", "a b offsets bias out"},
    {"_scaled_grouped_mm", "a b a_scale b_scale offsets bias _ out fast"},
    {"_scaled_grouped_mm_v2", "a b _ a_kind _ _ b_kind _ offsets bias out _ fast"},
    {"_weight_int8pack_mm", "a b b_scale"},
    // vLLM and SGLang
    {"cutlass_scaled_mm", "out a b a_scale b_scale bias"},
    {"cutlass_scaled_mm_azp", "out a b a_scale b_scale _ _ bias"},
    {"cutlass_scaled_fp4_mm", "out a b a_scale b_scale"},
    {"cutlass_moe_mm", "out a b a_scale b_scale offsets"},
    {"cutlass_fp4_group_mm", "out a b a_scale b_scale _ _ offsets"},
    {"cutlass_mxfp4_group_mm", "out a b a_scale b_scale _ offsets"},
    {"fp8_blockwise_scaled_grouped_mm", "out _ _ _ _ _ a b a_scale b_scale _ _ _ _ _ _ offsets"},
    {"fp8_scaled_mm int8_scaled_mm fp8_blockwise_scaled_mm", "a b a_scale b_scale out bias"},
    {"dsv3_fused_a_gemm dsv3_router_gemm", "out a b"},
    {"fp8_gemm_nt_op deep_gemm_fp8_fp8_bf16_nt", "a a_scale b b_scale out"},
    {"w8a8_triton_block_scaled_mm_func w8a8_block_fp8_matmul_func", "a b a_scale b_scale"},
    {"rocm_unquantized_gemm*", "a b bias"},
    {"wvSplitK LLMM1", "b a bias"},
    {"rocm_aiter_gemm_a8w8* rocm_aiter_gemm_w8a8* rocm_aiter_triton_gemm_a8w8*",
     "a b a_scale b_scale"},
    // AITER
    {"_gemm_a8w8_blockscale_bpreshuffle_asm gemm_a8w8_blockscale_bpreshuffle_asm",
     "a b out a_scale b_scale bias"},
    {"gemm_a8w8", "a b a_scale b_scale bias"},
    {"gemm_a8w8_ck", "a b a_scale b_scale out bias"},
    {"gemm_a8w8_* _gemm_a8w8_asm flatmm_a8w8_blockscale_asm _flatmm_a8w8_blockscale_asm "
     "gemm_a4w4* _gemm_a4w4_asm gemm_afp4wfp4*",
     "a b a_scale b_scale"},
    {"gemm_a16w16", "a b bias"},
    {"gemm_a16w16_* _gemm_a16w16_asm", "a b"},
    // FBGEMM and MSLK
    {"f8f8bf16_rowwise", "a b a_scale b_scale bias fast"},
    {"f8f8bf16_blockwise f8f8bf16_groupwise", "a b a_scale b_scale"}};

bool isNamedBy(std::string_view name, const MatmulSignature& signature) {
    const std::string_view bare = withoutLibrary(name);
    return bare != name &&
           std::ranges::any_of(splitText(signature.names, ' '), [&](std::string_view each) {
               return each.ends_with('*') ? bare.starts_with(each.substr(0, each.size() - 1))
                                          : bare == each;
           });
}

} // namespace

bool isMatmulOperator(std::string_view name) {
    return std::ranges::any_of(matmulSignatures, [&](const MatmulSignature& signature) {
        return isNamedBy(name, signature);
    });
}

MatmulArguments::MatmulArguments(const OperatorCall& call) : m_call(call) {
    for (const MatmulSignature& signature : matmulSignatures) {
        const int at = signature.noTensorAt;
        if (isNamedBy(call.name, signature) &&
            (at < 0 || (at < std::ssize(call.types) && isOneOf(call.types[at], {"Scalar", ""})))) {
            m_roles = splitText(signature.roles, ' ');
            return;
        }
    }
}

int MatmulArguments::indexOf(std::string_view role) const {
    const auto found = std::ranges::find(m_roles, role);
    return found == m_roles.end() ? -1 : static_cast<int>(found - m_roles.begin());
}

} // namespace rafter
