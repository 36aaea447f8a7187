#pragma once

#include "core/workload/geometry.h"

// What cuBLASLt and cuDNN can run. cuBLASLt checks next to nothing before it is asked for a kernel,
// and then gives no reason, so its rules are kept here.
namespace rafter::gpu {

struct Platform {
    int capability = 0;    // 90 for 9.0
    int cublasVersion = 0; // 120900 for 12.9.0
    bool hasCudnn = false;
};

std::string libraryRelease(std::size_t version); // "12.9.1" for cuBLAS's or cuDNN's 120901
std::string cudaRelease(int version);            // "12.9" for 12090

// Of a resolved GEMM, convolution or quantize: the reason and a remedy, or nothing if it may run.
// cuDNN can still find no engine.
std::optional<std::string> whyLibrariesRefuse(const Workload& workload, const Platform& platform);

// The likely cause, with a remedy, where cuBLASLt has refused a product that the rules allow.
std::optional<std::string> knownCublasDefect(Precision arithmetic, std::int64_t rows,
                                             std::size_t cublasVersion);

// A GEMM, or a convolution that is lowered to one.
bool runsAsGemm(const Workload& workload);

} // namespace rafter::gpu
