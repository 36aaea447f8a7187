#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rafter {

struct KernelTotal {
    std::string name;
    std::int64_t calls = 0;
    double seconds = 0;

    bool operator==(const KernelTotal&) const = default;
};

// Where the time of a traced step went on one GPU. Products, other kernels, copies and idle time
// add up to the span, once the overlap between streams is taken off.
struct StepAccount {
    std::string deviceName;
    double spanSeconds = 0; // from the start of the first GPU event to the end of the last
    double idleSeconds = 0;
    double productSeconds = 0; // the imported rows; it includes the next two
    double attentionSeconds = 0;
    double allReduceSeconds = 0;
    double otherKernelSeconds = 0;
    double copySeconds = 0; // copies and memsets outside the rows
    double overlapSeconds = 0;
    std::vector<KernelTotal> otherKernels; // longest first

    bool operator==(const StepAccount&) const = default;
};

// The account as text, as a session stores it.
std::string stepAccountText(const StepAccount& account);
StepAccount stepAccountFromText(std::string_view text);

} // namespace rafter
