#pragma once

#include "core/protocol/kernel_file.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rafter {

// Where to measure. Targets are the user's settings and are never read from a session.
struct Target {
    std::string name;       // for display; may be empty
    std::string on;         // as after --on; empty: a GPU if there is one, else the CPU
    std::string via;        // a launcher such as "ssh host"; empty: this machine
    std::string workerPath; // empty: rafter-cpu or rafter-cuda, wherever they are found
    // Goes into the device's id, to tell apart targets with the same kind of device.
    std::string tag;
    // The time allowed for its Hello and its roofs. 0 keeps the usual limits.
    double timeoutSeconds = 0;
    bool needsThisVersion = false; // a worker of another release counts as missing
    std::string python;            // the PyTorch worker's interpreter; empty: python3
    std::optional<KernelFile> kernels;

    bool operator==(const Target&) const = default;
};

// Its name, or its launcher with what look like passwords and tokens masked. Throws InputError.
std::string describeTarget(const Target& target);

// The target as a run records it. Secrets are masked as in describeTarget(), but nothing is
// shortened, so that a session can recognize the target.
std::string sourceOf(const Target& target);

// The name of the default saved target. Choosing it is the same as naming no target.
inline constexpr std::string_view thisComputer = "This computer";
bool isSameSource(std::string_view one, std::string_view other);

// Tags each target that could be mistaken for another. The tag is its name, or a word of its
// launcher that the others lack.
std::vector<Target> withTags(std::vector<Target> targets);

// Splits at spaces, honouring quotes and backslashes, and expands nothing. Throws InputError.
std::vector<std::string> splitLauncher(const std::string& via);

} // namespace rafter
