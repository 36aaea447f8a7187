#pragma once

#include <string>
#include <string_view>

namespace rafter {

// "void at::native::softmax<float>(float*)" gives "softmax<float>".
std::string shortKernelName(std::string_view name);

// Whether a GPU kernel's name is that of a matrix product or a convolution.
bool isProductKernel(std::string_view name);

} // namespace rafter
