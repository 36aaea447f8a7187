#pragma once

#include <string>
#include <string_view>

namespace rafter {

// "void at::native::softmax<float>(float*)" gives "softmax<float>".
std::string shortKernelName(std::string_view name);

} // namespace rafter
