#include "tests/cli/three_cases.h"

namespace rafter::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Faults : public ThreeCases {
protected:
    void expectOneCaseLost(const std::string& onTheSecond, const std::string& cause,
                           const Command& options = {}) const {
        const auto rows = jsonFrom(threeCases(onTheSecond) + options, 1);
        ASSERT_THAT(column(rows, "status"), ElementsAre("ok", "failed", "ok"));
        EXPECT_THAT(column(rows, "message")[1], HasSubstr(cause));
        EXPECT_EQ(startedProcesses("worker.pids").size(), 2);
    }
};

TEST_F(Faults, ACrashCostsOneCase) {
    expectOneCaseLost("echo 'out of luck' >&2; kill -KILL 0", "out of luck");
}

TEST_F(Faults, GarbageCostsOneCase) {
    expectOneCaseLost("echo 'Segmentation {' >&3", "no reply: Segmentation {");
}

TEST_F(Faults, AHangCostsOneCase) {
    expectOneCaseLost("sleep 1000", "no answer within 4 s", {"--timeout", "4"});
}

TEST_F(Faults, AWorkerWithAStickyErrorIsReplaced) {
    const nlohmann::json result = {{"workload", "gemm m=2 n=16 k=16 recipe=fp32"},
                                   {"status", "failed"},
                                   {"message", "illegal address"}};
    // The request starts with its id.
    expectOneCaseLost(
        R"(printf '%s,"type":"result","exiting":true,"result":%s}\n' "${line%%,*}" ')" +
            result.dump() + "' >&3; sleep 1000",
        "illegal address");
}

TEST_F(Faults, CtrlCLeavesNoProcessAndResumeMeasuresTheRest) {
    Background measuring(
        Command{"rafter"} +
        threeCases(R"(trap '' TERM; sleep 1000 & echo $! > "$0.hung"; echo > "$0.waiting"; wait)"));
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder / "worker.waiting"); }));
    EXPECT_EQ(measuring.end(SIGINT), 130);
    EXPECT_THAT(measuring.log(), HasSubstr("--resume"));
    EXPECT_TRUE(eventually([&] { return !isRunning(startedProcesses("worker.hung").at(0)); }));
    EXPECT_FALSE(isRunning(startedProcesses("worker.pids").at(0)));

    const std::string firstTime = column(jsonFrom({"show", session}), "time_us").at(0);
    const auto resumed = jsonFrom(threeCases(":") + Command{"--resume"});
    EXPECT_THAT(column(resumed, "status"), ElementsAre("ok", "ok", "ok"));
    EXPECT_EQ(column(resumed, "time_us").at(0), firstTime);
    EXPECT_THAT(column(jsonFrom({"show", session, "--runs"}), "results"), ElementsAre("1", "2"));
}

TEST_F(Faults, ALinkThatStaysDownKeepsWhatWasMeasured) {
    const std::string launcher = script(
        folder, "launcher",
        R"([ -e "$0.used" ] && echo 'No route to host' >&2 && exit 255; touch "$0.used"; exec "$@")");
    const Finished finished =
        runRafter(threeCases("kill -KILL $$; exit") + Command{"--via", launcher});
    EXPECT_EQ(finished.exitStatus, 1);
    EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("No route to host"), HasSubstr("--resume")));
    EXPECT_THAT(column(jsonFrom({"show", session, "--run", "1"}), "status"),
                ElementsAre("ok", "failed"));
}

TEST_F(Faults, ALinkThatComesBackIsUsedAgain) {
    const std::string launcher =
        script(folder, "launcher",
               R"sh(echo >> "$0.tries"; [ "$(wc -l < "$0.tries")" = 2 ] && exit 255; exec "$@")sh");
    const auto rows = jsonFrom(threeCases("kill -KILL $$; exit") + Command{"--via", launcher}, 1);
    EXPECT_THAT(column(rows, "status"), ElementsAre("ok", "failed", "ok"));
}

TEST_F(Faults, StopEndsWhatALauncherInTheForegroundStarted) {
    // script(1) gives Rafter a terminal, in whose process group the launcher then stays.
    const std::string launcher = script(
        folder, "launcher",
        R"(trap '' HUP; echo $PPID > "$0.parent"; sleep 1000 & echo $! > "$0.queued"; echo > "$0.waiting"; wait)");
    const Background terminal(
        {"script", "-qec", programPath("rafter").string() + " doctor --on cpu --via " + launcher,
         "/dev/null"});
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(launcher + ".waiting"); }))
        << terminal.log();
    ::kill(startedProcesses("launcher.parent").at(0), SIGTERM);
    EXPECT_TRUE(eventually([&] { return !isRunning(startedProcesses("launcher.queued").at(0)); }));
}

TEST_F(Faults, ResumeMeasuresAgainWhatHasSinceFailed) {
    jsonFrom(threeCases(":"));
    jsonFrom(threeCases("kill -KILL 0"), 1);
    EXPECT_THAT(column(jsonFrom(threeCases(":") + Command{"--resume"}), "run"),
                ElementsAre("2", "3", "2"));
}

TEST_F(Faults, CtrlCPrintsWhatOneTargetMeasuredWhileAnotherIsQueued) {
    const std::string queue = script(folder, "queue", "sleep 1000");
    Background measuring(Command{"rafter"} + threeCases(":") +
                         Command{"--via", "env", "--via", queue, "--format", "csv"});
    ASSERT_TRUE(measuring.logs("[3/6]"));
    EXPECT_EQ(measuring.end(SIGINT), 130);
    EXPECT_THAT(measuring.log(), testing::ContainsRegex("Stopped measuring.*gemm m=3 n=16 k=16"));
}

TEST_F(Faults, AKilledCalibrationKeepsItsTimes) {
    // Waits on its input, so that it ends with the program that is killed.
    const std::string worker = filteredWorker(
        folder, R"(n=$((n + 1)); [ $n = 4 ] && echo > "$0.waiting" && cat > /dev/null)");
    Background calibrating(
        {"rafter", "calibrate", "--worker", worker, "--session", session, "--seconds", "600"});
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder / "worker.waiting"); }));
    calibrating.end(SIGKILL);
    EXPECT_THAT(column(jsonFrom({"show", session, "--runs"}), "results"), ElementsAre("3"));
}

TEST_F(Faults, MistakesAreRefusedBeforeAnythingIsLost) {
    jsonFrom(threeCases(":"));
    const std::string saved = readFile(session);
    const Command measure = quickly("gemm m=8 n=8 k=8");
    const std::string garbled = script(
        folder, "garbled", R"(echo '{"type": "hello", "protocol": 1, "devices": [{}]}'; cat)");
    const std::vector<std::pair<Command, std::string>> mistakes{
        {{"job", "gemm m=8 n=8 k=8", "-o", session}, "is a session"},
        {measure + Command{"--trace", session}, "is a session"},
        {measure + Command{"--via", ""}, "--via is empty"},
        {measure + Command{"--on", "cpu,gpu", "--session", session}, "Did you mean 'cuda'?"},
        {measure + Command{"--worker", garbled}, "greeting cannot be read"}};
    for (const auto& [command, cause] : mistakes)
        EXPECT_THAT(runRafter(command).err, HasSubstr(cause));
    EXPECT_TRUE(readFile(session) == saved);
}

TEST_F(Faults, AWorkloadThatNamesTheBaselineIsNotAddedTwice) {
    for (const char* words : {"gemm m=8 n=8 k=8", "gemm m=8 n=8 k=8 recipe=bf16"})
        jsonFrom({"predict", words, "--device", "h100-sxm", "--session", session});
    EXPECT_EQ(jsonFrom({"show", session}).size(), 1);
}

} // namespace
} // namespace rafter::test
