#pragma once

#include "core/workload/workload.h"
#include "gpu/rules/platform.h"

// What cuBLASLt and cuDNN can run.
namespace rafter::gpu {

struct Refusal {
    std::string message;              // the reason, and a remedy if one is known
    std::optional<Workload> remedied; // the workload with that remedy applied
    bool deservesATry = false;        // this cuDNN is newer than the rules, and may have an engine
};

// Why the libraries cannot run a resolved GEMM, convolution or quantize. Empty if it may run.
std::optional<Refusal> whyLibrariesRefuse(const Workload& workload, const Platform& platform);

// The likely cause, with a remedy, where cuBLASLt has refused a product that the rules allow.
std::optional<std::string> knownCublasDefect(Precision arithmetic, std::int64_t rows,
                                             std::size_t cublasVersion);

} // namespace rafter::gpu
