#pragma once

#include <filesystem>
#include <optional>

// The limits that a container or a cluster's scheduler puts on this process, in either version of
// the cgroup files. `root` is for tests.
namespace rafter {

std::optional<double> cgroupFreeBytes(const std::filesystem::path& root = "/");

// The CPU quota, as a number of processors.
std::optional<double> cgroupProcessors(const std::filesystem::path& root = "/");

// The number after `key` in a file of "key value" lines, such as /proc/meminfo.
std::optional<double> numberAfter(const std::filesystem::path& file, std::string_view key);

} // namespace rafter
