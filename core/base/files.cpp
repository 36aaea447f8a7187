#include "core/base/files.h"

#include "core/base/error.h"
#include "core/base/file_descriptor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

namespace rafter {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
    void operator()(std::FILE* file) const noexcept { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

bool flushToDisk(const fs::path& path) {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file && (::fsync(file.get()) == 0 || errno == EINVAL);
}

} // namespace

InputError fileError(std::string_view verb, const fs::path& path) {
    return InputError(fmt::format("Cannot {} {}: {}.", verb, path.string(),
                                  std::generic_category().message(errno)));
}

std::string readFile(const fs::path& path) {
    const File file(std::fopen(path.c_str(), "rbe"));
    if (!file)
        throw fileError("read", path);
    std::string contents;
    std::array<char, 65536> buffer{};
    while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get()))
        contents.append(buffer.data(), count);
    if (std::ferror(file.get()))
        throw fileError("read", path);
    return contents;
}

std::vector<fs::path> filesIn(const fs::path& folder, std::string_view extension) {
    std::vector<fs::path> files;
    std::error_code noSuchFolder;
    for (const auto& entry : fs::directory_iterator(folder, noSuchFolder)) {
        if (entry.path().extension() == extension &&
            !entry.path().filename().string().starts_with('.'))
            files.push_back(entry.path());
    }
    std::ranges::sort(files);
    return files;
}

bool isSameFile(const fs::path& one, const fs::path& other) {
    std::error_code absent;
    const auto place = [&](const fs::path& path) {
        return fs::weakly_canonical(fs::absolute(path, absent), absent);
    };
    return fs::equivalent(one, other, absent) ||
           (!place(one).empty() && place(one) == place(other));
}

bool looksLikeSession(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored))
        return false;
    std::array<char, 72> header{};
    std::ifstream(path, std::ios::binary).read(header.data(), header.size());
    const std::string_view start(header.data(), header.size());
    return start.starts_with("SQLite format 3") && start.ends_with("RAFT");
}

void requireNoSession(const fs::path& path) {
    if (looksLikeSession(path))
        throw InputError(path.string() + " is a session. Write the output to another file.");
}

void requireWritable(const fs::path& path) {
    std::error_code ignored;
    const bool exists = fs::exists(path, ignored);
    if (exists && !fs::is_regular_file(path, ignored))
        throw InputError(fmt::format("Cannot write {}: it is not a plain file.", path.string()));
    // Replacing a file makes a temporary beside it.
    const fs::path folder = fs::weakly_canonical(fs::absolute(path), ignored).parent_path();
    if ((exists && ::access(path.c_str(), W_OK) != 0) || ::access(folder.c_str(), W_OK) != 0)
        throw fileError("write", path);
}

void replaceAtomically(const fs::path& path, const std::function<void(const fs::path&)>& write) {
    std::error_code ignored;
    // Through a link, the file that it points to is the one to replace.
    const fs::path target = fs::exists(path, ignored) ? fs::canonical(path, ignored) : path;
    requireWritable(path);

    static std::atomic<int> serial = 0;
    const fs::path temporary =
        target.parent_path() /
        fmt::format(".rafter-{}-{}{}", ::getpid(), serial++, path.extension().string());
    if (!File(std::fopen(temporary.c_str(), "wbe")))
        throw fileError("write", path);
    try {
        if (const fs::file_status old = fs::status(target, ignored); fs::exists(old))
            fs::permissions(temporary, old.permissions(), ignored);
        write(temporary);
        if (!flushToDisk(temporary) || std::rename(temporary.c_str(), target.c_str()) != 0)
            throw fileError("write", path);
    } catch (...) {
        fs::remove(temporary, ignored);
        throw;
    }
    flushToDisk(fs::absolute(target).parent_path());
}

void writeFileAtomically(const fs::path& path, std::string_view contents) {
    requireNoSession(path);
    replaceAtomically(path, [&](const fs::path& temporary) {
        const File file(std::fopen(temporary.c_str(), "wbe"));
        if (!file ||
            (!contents.empty() &&
             std::fwrite(contents.data(), contents.size(), 1, file.get()) != 1) ||
            std::fflush(file.get()) != 0)
            throw fileError("write", path);
    });
}

void reserveStandardDescriptors() {
    // open() takes the lowest free number. Writing to stdout must still fail, since results are
    // lost.
    for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(number, F_GETFD) < 0 &&
            ::open("/dev/null", number == STDERR_FILENO ? O_WRONLY : O_RDONLY) != number)
            std::_Exit(EXIT_FAILURE);
    }
}

fs::path userDataDirectory() {
    if (const char* data = std::getenv("XDG_DATA_HOME"); data && *data)
        return fs::path(data) / "rafter";
    const char* home = std::getenv("HOME");
    return fs::path(home && *home ? home : ".") / ".local/share/rafter";
}

std::string hostName() {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

fs::path programDirectory() {
    return fs::read_symlink("/proc/self/exe").parent_path();
}

} // namespace rafter
