// Only core/service may start a worker or change a session. Nothing else can without these headers.
#include "core/base/text.h"
#include "tests/cli/programs.h"

#include <set>

namespace rafter::test {
namespace {

namespace fs = std::filesystem;

void addIncludes(const fs::path& root, const std::string& file, std::set<std::string>& seen) {
    constexpr std::string_view directive = "#include \"";
    const std::string text = readFile(root / file);
    for (const std::string_view line : splitText(text, '\n')) {
        if (!line.starts_with(directive))
            continue;
        const std::string header(splitText(line, '"').at(1));
        if (seen.insert(header).second)
            addIncludes(root, header, seen);
    }
}

TEST(Layers, OnlyServicesSeeIntoWorkersAndSessions) {
    const fs::path root = fs::canonical(dataPath("../.."));
    for (const fs::path guarded : {"core/session/session.h", "core/runner/worker_client.h"}) {
        std::set<std::string> folders;
        for (const char* top : {"app", "core"}) {
            for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / top)) {
                const fs::path& file = entry.path();
                std::set<std::string> seen;
                if (file.extension() == ".cpp")
                    addIncludes(root, file, seen);
                if (seen.contains(guarded))
                    folders.insert(file.parent_path().lexically_relative(root));
            }
        }
        EXPECT_THAT(folders,
                    testing::UnorderedElementsAre("core/service", guarded.parent_path().string()));
    }
}

} // namespace
} // namespace rafter::test
