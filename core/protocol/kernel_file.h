#pragma once

#include <string>

namespace rafter {

// The user's Python file of kernels. It goes to the PyTorch worker, and never into a session.
struct KernelFile {
    std::string name; // for messages
    std::string source;

    bool operator==(const KernelFile&) const = default;
};

// The request to load the file, without the newline. The worker answers with a new Hello.
std::string encode(const KernelFile& file);

} // namespace rafter
