#pragma once

#include <filesystem>
#include <vector>

namespace rafter::gpu {

// The folders of one installation of NVIDIA's libraries: a toolkit, a conda environment, or the
// wheels in one Python's site-packages.
using Installation = std::vector<std::filesystem::path>;

// The installations that the system's loader does not search. Active environments come first, then
// those on PATH. The usual install folders come last, because a shell behind ssh or a scheduler has
// activated no environment.
std::vector<Installation> nvidiaInstallations();

// The folders in an environment variable. Relative ones are left out, since they would load code
// from wherever the worker was started.
std::vector<std::filesystem::path> foldersInVariable(const char* name);

// The entries that match a shell pattern, in which the folder is taken literally.
std::vector<std::filesystem::path> entriesMatching(const std::filesystem::path& folder,
                                                   const std::string& pattern);

} // namespace rafter::gpu
