#include "core/io/read/kernel_names.h"

#include "core/base/text.h"
#include "core/base/text_search.h"

#include <algorithm>

namespace rafter {

std::string shortKernelName(std::string_view name) {
    constexpr std::size_t longestLabel = 60;
    std::string text(name.substr(name.starts_with("void ") ? 5 : 0));
    for (const std::string_view scope :
         {"(anonymous namespace)::", "<unnamed>::", "unnamed>::", "at::native::"})
        replaceAll(text, scope, "");
    int depth = 0;
    const auto arguments = std::ranges::find_if(text, [&](char letter) {
        depth += letter == '<' ? 1 : letter == '>' ? -1 : 0;
        return letter == '(' && depth == 0;
    });
    text.erase(arguments, text.end());
    // Templates often name the real work in their arguments, which come first.
    if (text.size() <= longestLabel)
        return elided(text, longestLabel);
    std::size_t end = longestLabel - 1;
    while (end > 0 && (text[end] & 0xC0) == 0x80) // inside a UTF-8 character
        --end;
    return elided(text.substr(0, end), longestLabel) + "…";
}

bool isProductKernel(std::string_view name) {
    const std::string lower = lowerCase(name);
    // Inductor names any kernel after its neighbours, but only its templates multiply.
    if (lower.starts_with("triton_") && containsText(lower, "_fused"))
        return lower.starts_with("triton_tem_");
    return containsAny(lower, {"gemm", "gemv", "matmul", "_mm_", "nvjet", "cijk_", "xmma", "marlin",
                               "machete", "fused_moe_kernel", "fmoe", "wvsplitk", "fprop", "dgrad",
                               "wgrad", "convolve"}) &&
           !containsAny(lower, {"repack", "prepack", "_starts", "problem_sizes"});
}

} // namespace rafter
