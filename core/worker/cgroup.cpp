#include "core/worker/cgroup.h"

#include "core/base/text.h"

#include <algorithm>
#include <fstream>

namespace rafter {
namespace {

namespace fs = std::filesystem;

// The folders whose limits apply: the process's own, and all above it.
std::vector<fs::path> cgroupFolders(const fs::path& root, const std::string& controller) {
    std::vector<fs::path> folders;
    std::ifstream memberships(root / "proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const auto fields = splitText(line, ':');
        if (fields.size() != 3)
            continue;
        const auto controllers = splitText(fields[1], ',');
        const bool unified = fields[1].empty();
        if (!unified && std::ranges::find(controllers, controller) == controllers.end())
            continue;
        fs::path folder = root / "sys/fs/cgroup" / (unified ? "" : controller);
        folders.push_back(folder);
        for (const fs::path& part : fs::path(fields[2]).relative_path())
            folders.push_back(folder /= part);
    }
    return folders;
}

// Empty where the file is missing or says "max".
std::optional<double> numberInFile(const fs::path& file, int position = 0) {
    std::ifstream stream(file);
    std::string word;
    for (int index = 0; index <= position; ++index)
        stream >> word;
    return stream ? parseNumber(word) : std::nullopt;
}

void lowerTo(std::optional<double>& least, double value) {
    least = std::min(least.value_or(value), value);
}

} // namespace

std::optional<double> cgroupFreeBytes(const fs::path& root) {
    std::optional<double> least;
    for (const fs::path& folder : cgroupFolders(root, "memory")) {
        // Usage includes the page cache, which the kernel gives up on demand, so it is not used.
        const auto account = [&](const char* limitFile, const char* usedKey) {
            if (const auto limit = numberInFile(folder / limitFile))
                lowerTo(least, *limit - numberAfter(folder / "memory.stat", usedKey).value_or(0));
        };
        account("memory.max", "anon");
        account("memory.limit_in_bytes", "total_rss");
    }
    return least;
}

std::optional<double> cgroupProcessors(const fs::path& root) {
    std::optional<double> least;
    const auto account = [&](std::optional<double> quota, std::optional<double> period) {
        if (quota > 0 && period > 0)
            lowerTo(least, *quota / *period);
    };
    for (const fs::path& folder : cgroupFolders(root, "cpu")) {
        account(numberInFile(folder / "cpu.max"), numberInFile(folder / "cpu.max", 1));
        account(numberInFile(folder / "cpu.cfs_quota_us"),
                numberInFile(folder / "cpu.cfs_period_us"));
    }
    return least;
}

std::optional<double> numberAfter(const fs::path& file, std::string_view key) {
    std::ifstream stream(file);
    for (std::string word; stream >> word;) {
        if (word == key && stream >> word)
            return parseNumber(word);
    }
    return std::nullopt;
}

} // namespace rafter
