#pragma once

#include "core/runner/target.h"

#include <filesystem>

// The command lines that may start a target's worker.
namespace rafter {

// Under the remote user's home.
constexpr const char* installedWorkerFolder = ".local/share/rafter/worker";

// One kind of worker, and the ways to start it in the order in which to try them.
struct WorkerChoice {
    std::string program; // "rafter-cpu"
    std::vector<std::vector<std::string>> commands;
};

// The target's worker, or else those to try in turn. Throws InputError.
std::vector<WorkerChoice> workerChoices(const Target& target);

// ssh is the one launcher that hands its arguments to a shell, on the other side.
bool usesSsh(const std::vector<std::string>& launcher);

// The ssh command that runs a POSIX shell script, whatever the remote login shell is.
std::vector<std::string> overSsh(std::vector<std::string> launcher, const std::string& script);

// Looks for the program beside the running one, then on PATH. Empty if it is in neither.
std::filesystem::path localWorkerPath(const std::string& program);

// As one word for a POSIX shell.
std::string shellQuoted(std::string_view text);

} // namespace rafter
