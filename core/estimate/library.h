#pragma once

#include "core/base/names.h"

namespace rafter {

// The serving libraries that estimates can be asked for. Each has its own kernels, and so its own
// fits.
enum class Library { Vllm, Sglang, Trtllm };
template <>
inline const Names enumNames<Library> = {"vllm", "sglang", "trtllm"};

std::string_view titleOf(Library library); // "TensorRT-LLM"

// The serving library in a fit's library name, such as "vLLM 0.24.0". Empty for any other name,
// such as "cuBLASLt 12.9".
std::optional<Library> libraryNamedIn(std::string_view fitLibrary);

// Whether this is a kernel library that vLLM and SGLang both call, but that was timed on its own.
bool isSharedKernelLibrary(std::string_view fitLibrary);

} // namespace rafter
