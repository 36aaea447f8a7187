#include "core/base/text.h"
#include "core/session/session.h"
#include "core/workload/words.h"
#include "tests/cli/programs.h"

#include <SQLiteCpp/SQLiteCpp.h>

#include <fstream>
#include <random>
#include <set>

// Each test kills five times, or half of $RAFTER_KILLS.
namespace rafter::test {
namespace {

namespace fs = std::filesystem;

std::int64_t killsPerTest() {
    const char* wanted = std::getenv("RAFTER_KILLS");
    return parseInteger(wanted ? wanted : "").value_or(10) / 2;
}

void sleepUpTo(int milliseconds, std::mt19937& random) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1000 * milliseconds)));
}

// Rafter opens it first, so that it is the one to meet an interrupted commit.
std::set<std::string> namesInIntactSession(const fs::path& path) {
    const Session session = Session::open(path, Session::Access::Read);
    EXPECT_EQ(SQLite::Database(path.string()).execAndGet("PRAGMA integrity_check").getString(),
              "ok");
    std::set<std::string> names;
    for (const rafter::Run& run : session.data().runs) {
        for (const auto& result : run.results)
            names.insert(labelOf(result->workload));
    }
    return names;
}

TEST(Kills, WhileMeasuringLoseNoReportedResult) {
    const ScratchDirectory folder;
    const std::string worker = filteredWorker(folder);
    std::mt19937 random(1);
    for (std::int64_t round = 1; round <= killsPerTest(); ++round) {
        // Every third kill may come before the first result, while a new file is being made.
        const bool early = round % 3 == 0;
        const fs::path session =
            folder / (early ? std::to_string(round) + ".rafter" : "work.rafter");
        Background measuring(Command{"rafter"} +
                             quickly("gemm m=1..200+1 k=8 n=" + std::to_string(round)) +
                             Command{"--worker", worker, "--session", session.string()});
        ASSERT_TRUE(early || measuring.logs("[1/")) << measuring.log();
        sleepUpTo(150, random);
        ASSERT_EQ(measuring.end(SIGKILL), 128 + SIGKILL);

        const std::set<std::string> held =
            fs::exists(session) ? namesInIntactSession(session) : std::set<std::string>();
        const std::string log = measuring.log();
        for (const std::string_view line : splitText(log, '\n')) {
            if (line.starts_with('[')) {
                EXPECT_TRUE(held.contains(std::string(splitText(line, ' ').at(1)))) << line;
            }
        }
    }
}

// Adds results and saves to the two files in turn, for ever, logging each step once it is done.
[[noreturn]] void keepSaving(const std::array<fs::path, 2>& files, const fs::path& logPath) {
    std::ofstream log(logPath);
    Session session = Session::open(files[0], Session::Access::Create);
    const std::int64_t run = session.addRun({});
    for (int step = 1;; ++step) {
        const std::string name = std::to_string(step);
        const Workload workload =
            resolved(parseWorkload("gemm m=1 n=1 k=1 name=" + name), recipeNamed("fp32"));
        session.addResult(run, std::make_shared<const Result>(
                                   Result{workload, Status::Failed, std::string(5000, 'x')}));
        log << session.path().string() << '\t' << name << '\n' << std::flush;
        session.saveAs(files.at(step % 2));
        log << session.path().string() << '\t' << name << '\n' << std::flush;
    }
}

TEST(Kills, WhileSavingLeaveEveryFileWhole) {
    std::mt19937 random(2);
    for (std::int64_t round = 1; round <= killsPerTest(); ++round) {
        const ScratchDirectory folder;
        const std::array files = {folder / "a.rafter", folder / "b.rafter"};
        const fs::path log = folder.write("log", "");
        const pid_t saver = ::fork();
        if (saver == 0)
            keepSaving(files, log);
        const bool underWay = eventually([&] { return fs::exists(files[1]); });
        sleepUpTo(80, random);
        ::kill(saver, SIGKILL);
        ::waitpid(saver, nullptr, 0);
        ASSERT_TRUE(underWay);

        std::map<fs::path, std::set<std::string>> held;
        for (const fs::path& file : files)
            held[file] = namesInIntactSession(file);
        const std::string steps = readFile(log);
        for (const std::string_view line : splitText(trimmed(steps), '\n')) {
            const auto fields = splitText(line, '\t');
            EXPECT_TRUE(held.at(fields.at(0)).contains(std::string(fields.at(1)))) << line;
        }
    }
}

} // namespace
} // namespace rafter::test
