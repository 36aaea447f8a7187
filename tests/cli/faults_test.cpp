#include "core/base/text.h"
#include "core/runner/target.h"
#include "tests/cli/programs.h"

namespace rafter::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Faults : public testing::Test {
protected:
    Command threeCases(const std::string& onTheSecond) const {
        return quickly("gemm m=1,2,3 n=16 k=16 recipe=fp32") +
               Command{
                   "--session", session, "--worker",
                   filteredWorker(folder, "case $line in *' m=2 '*) " + onTheSecond + " ;; esac")};
    }

    void expectOneCaseLost(const std::string& onTheSecond, const std::string& cause,
                           const Command& options = {}) const {
        const auto rows = jsonFrom(threeCases(onTheSecond) + options, 1);
        ASSERT_THAT(column(rows, "status"), ElementsAre("ok", "failed", "ok"));
        EXPECT_THAT(column(rows, "message")[1], HasSubstr(cause));
        EXPECT_EQ(startedProcesses("worker.pids").size(), 2);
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
    const nlohmann::json reply = {
        {"type", "result"}, {"id", 3}, {"exiting", true}, {"result", result}};
    expectOneCaseLost("echo '" + reply.dump() + "' >&3; sleep 1000", "illegal address");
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

TEST_F(Faults, ALauncherIsSplitAndNeverGivenToAShell) {
    EXPECT_THAT(splitLauncher(R"(srun -J 'my job' "" a\ b $HOME;x)"),
                ElementsAre("srun", "-J", "my job", "", "a b", "$HOME;x"));
    const Finished finished =
        runRafter({"doctor", "--on", "cpu", "--via", "true; touch " + (folder / "ran").string()});
    EXPECT_THAT(finished.out, HasSubstr("Cannot start the launcher 'true;'"));
    EXPECT_FALSE(std::filesystem::exists(folder / "ran"));
}

TEST_F(Faults, ABannerAndAQueueAreReportedAndWaitedOut) {
    const std::string launcher =
        script(folder, "launcher",
               "echo 'Welcome {\"to\": 1}'; echo 'job 7 queued and waiting' >&2; sleep 5.3; printf "
               "'no newline'; exec \"$@\"");
    const Finished finished =
        runRafter(quickly("gemm m=8 n=8 k=8") +
                  Command{"--via", launcher, "--worker", filteredWorker(folder)});
    EXPECT_EQ(finished.exitStatus, 0) << finished.err;
    EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("says: Welcome"), HasSubstr("job 7 queued"),
                                             HasSubstr("Still waiting")));
}

TEST_F(Faults, AMissingOrOlderWorkerIsNamed) {
    const Command measure = quickly("gemm m=8 n=8 k=8");
    const Finished missing =
        runRafter(measure + Command{"--via", "env", "--worker", "/no/such/worker"});
    EXPECT_EQ(missing.exitStatus, 1);
    EXPECT_THAT(missing.err, HasSubstr("No worker was found on env"));
    const std::string old =
        script(folder, "old", R"(echo '{"type": "hello", "protocol": 0}'; cat)");
    EXPECT_THAT(runRafter(measure + Command{"--worker", old}).err,
                HasSubstr("is older than this Rafter"));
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

TEST_F(Faults, ALauncherThatStartsSeveralWorkersIsNamed) {
    const std::string launcher = script(folder, "launcher", R"("$@" < /dev/null; exec "$@")");
    const Finished finished = runRafter(threeCases(":") + Command{"--via", launcher});
    EXPECT_EQ(finished.exitStatus, 1);
    EXPECT_THAT(finished.err, HasSubstr("Several workers answered"));
}

TEST_F(Faults, ALaunchersSecretsStayOutOfTheSession) {
    jsonFrom(threeCases(":") +
             Command{"--via", "env SIDE=a HF_TOKEN=hunter2", "--via", "env SIDE=b"});
    EXPECT_THAT(readFile(session), testing::Not(HasSubstr("hunter2")));
    for (const char* via :
         {"sshpass -p hunter2 ssh box", "sshpass -phunter2 ssh box",
          "kubectl --token hunter2 exec box", "docker exec --env=API_KEY=hunter2 box"})
        EXPECT_THAT(describeTarget({.via = via}),
                    testing::AllOf(testing::Not(HasSubstr("hunter2")), HasSubstr("box")));
    EXPECT_EQ(describeTarget({.via = "ssh -p 22 -i key box"}), "ssh -p 22 -i key box");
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

TEST_F(Faults, AJobCanBeWrittenForWhatAnEarlierOneLeft) {
    const Command job = {"job", "gemm m=1,2,3 n=16 k=16", "--on", "cpu", "--deadline", "0.002"};
    const std::string requests = folder.write("job", runRafter(job).out).string();
    const std::string output = (folder / "results.jsonl").string();
    runProgram({"sh", "-c", R"(sed -n 2,3p "$1" | "$0" > "$2")", programPath("rafter-cpu").string(),
                requests, output});
    const Finished rest = runRafter(job + Command{"--resume", output});
    EXPECT_THAT(rest.err, HasSubstr("2 of 3 cases are done"));
    EXPECT_THAT(rest.out, testing::AllOf(HasSubstr("m=3 "), testing::Not(HasSubstr("m=1 "))));
    EXPECT_THAT(runRafter(job + Command{"--resume", output, "--cache", "warm"}).err,
                HasSubstr("0 of 3"));
}

TEST_F(Faults, SeveralTargetsRunAtOnce) {
    // Each launcher waits for the other, so running them in turn would never end.
    const std::string launcher =
        script(folder, "launcher",
               R"(touch "$0.$1"; until [ -e "$0.$2" ]; do sleep 0.05; done; shift 2; exec "$@")");
    const auto rows =
        jsonFrom(threeCases(":") + Command{"--via", launcher + " a b", "--via", launcher + " b a"});
    EXPECT_THAT(column(rows, "m"), ElementsAre("1", "1", "2", "2", "3", "3"));
    EXPECT_THAT(column(jsonFrom({"show", session, "--runs"}), "results"), ElementsAre("3", "3"));
}

TEST_F(Faults, TargetsWithOneModelOfDeviceKeepTheirOwnResults) {
    const Command both =
        threeCases(":") + Command{"--via", "env SIDE=a", "--via", "env SIDE=b", "--resume"};
    const auto first = jsonFrom(both);
    EXPECT_THAT(column(first, "device").at(0), testing::EndsWith("@SIDE=a"));
    EXPECT_THAT(column(first, "device").at(1), testing::EndsWith("@SIDE=b"));
    const auto resumed = jsonFrom(both);
    for (const char* field : {"device", "time_us", "run"})
        EXPECT_EQ(column(resumed, field), column(first, field));
    const auto alone = jsonFrom(threeCases(":") + Command{"--via", "env SIDE=b", "--resume"});
    for (const char* field : {"device", "time_us"})
        EXPECT_EQ(column(alone, field).at(0), column(first, field).at(1));
}

TEST_F(Faults, ResumingOnAnotherTargetSaysWhoseTimesAreKept) {
    jsonFrom(threeCases(":") + Command{"--via", "env SIDE=a"});
    EXPECT_THAT(runRafter(threeCases(":") + Command{"--via", "env SIDE=b", "--resume"}).err,
                HasSubstr("from env SIDE=a, and not from env SIDE=b"));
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
    EXPECT_THAT(measuring.log(), HasSubstr("gemm m=3 n=16 k=16"));
}

TEST_F(Faults, AKilledCalibrationKeepsItsTimes) {
    const std::string worker =
        filteredWorker(folder, R"(n=$((n + 1)); [ $n = 4 ] && echo > "$0.waiting" && sleep 1000)");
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
