#pragma once

#include "core/base/error.h"

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// All of these throw InputError with the path and the system's reason.
namespace rafter {

// "Cannot VERB PATH: REASON.", from errno.
InputError fileError(std::string_view verb, const std::filesystem::path& path);

std::string readFile(const std::filesystem::path& path);

// Sorted, and without hidden ones such as temporaries. Empty if there is no such folder.
std::vector<std::filesystem::path> filesIn(const std::filesystem::path& folder,
                                           std::string_view extension);

// Whether both lead to one file, through links too, or would once it is written.
bool isSameFile(const std::filesystem::path& one, const std::filesystem::path& other);
// Whether the file starts as a .rafter session does.
bool looksLikeSession(const std::filesystem::path& path);

// These throw for a bad destination, so that it is refused before long work rather than after it.
void requireWritable(const std::filesystem::path& path);
void requireNoSession(const std::filesystem::path& path);

// `write` fills a temporary file next to `path`, which then replaces `path`. On failure the
// temporary file is removed.
void replaceAtomically(const std::filesystem::path& path,
                       const std::function<void(const std::filesystem::path& temporary)>& write);
// Refuses to overwrite a session file.
void writeFileAtomically(const std::filesystem::path& path, std::string_view contents);

// Every program calls this first. Otherwise a file that it opens could take the number of a closed
// standard stream, and have messages written over it.
void reserveStandardDescriptors();

// $XDG_DATA_HOME/rafter: the user's devices, calibrations and recovery files. May not exist yet.
std::filesystem::path userDataDirectory();

std::string hostName();

// The folder of the running program.
std::filesystem::path programDirectory();

} // namespace rafter
