#pragma once

#include "core/base/text.h"
#include "tests/cli/programs.h"

namespace rafter::test {

// A session, and a command that measures into it with a worker that can be made to misbehave.
class ThreeCases : public testing::Test {
protected:
    Command threeCases(const std::string& onTheSecond) const {
        return quickly("gemm m=1,2,3 n=16 k=16 recipe=fp32") +
               Command{
                   "--session", session, "--worker",
                   filteredWorker(folder, "case $line in *' m=2 '*) " + onTheSecond + " ;; esac")};
    }

    std::vector<int> startedProcesses(const std::string& file) const {
        const std::string text = readFile(folder / file);
        std::vector<int> ids;
        for (const std::string_view line : splitText(trimmed(text), '\n'))
            ids.push_back(static_cast<int>(parseInteger(line).value()));
        return ids;
    }

    ScratchDirectory folder;
    std::string session = (folder / "work.rafter").string();
};

} // namespace rafter::test
