#pragma once

#include <string>
#include <vector>

namespace rafter {

// Where to measure. Targets are the user's settings and are never read from a session.
struct Target {
    std::string name;       // for display; may be empty
    std::string on;         // "cpu", "cuda" or "cuda:N"; empty: a GPU if there is one, else the CPU
    std::string via;        // a launcher such as "ssh host"; empty: this machine
    std::string workerPath; // empty: rafter-cpu or rafter-cuda, wherever they are found

    bool operator==(const Target&) const = default;
};

std::string describeTarget(const Target& target);

// Splits at spaces, honouring quotes and backslashes, and expands nothing. Throws InputError.
std::vector<std::string> splitLauncher(const std::string& via);

} // namespace rafter
