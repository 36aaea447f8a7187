// What a session must remember, so that it later shows what was printed.
#include "tests/cli/programs.h"

#include <SQLiteCpp/Database.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <future>

namespace rafter::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class SessionMemory : public testing::Test {
protected:
    Command into(const Command& command) const { return command + Command{"--session", m_session}; }
    nlohmann::json shown(const Command& options = {}) const {
        return jsonFrom(Command{"show", m_session} + options);
    }

    ScratchDirectory m_folder;
    std::string m_session = (m_folder / "work.rafter").string();
};

TEST_F(SessionMemory, KeepsTheOptionsOfAPrediction) {
    const Command predict = {"predict", "gemm m=4096 n=4096 k=4096 recipe=fp8-tensorwise",
                             "--device", "h100-sxm"};
    const nlohmann::json plain = jsonFrom(predict);
    for (const auto& [option, undo] :
         std::vector<std::pair<Command, Command>>{{{"--baseline", "fp32"}, {"--baseline", "auto"}},
                                                  {{"--model", "torchao"}, {"--model", "rafter"}},
                                                  {{"--fuse-previous"}, {"--no-fuse-previous"}}}) {
        std::filesystem::remove(m_session);
        const nlohmann::json printed = jsonFrom(into(predict + option));
        EXPECT_NE(printed[0]["speedup"], plain[0]["speedup"]) << option[0];
        EXPECT_EQ(shown(), printed) << option[0];
        EXPECT_EQ(jsonFrom(into(predict)), printed) << option[0];
        EXPECT_EQ(shown().size(), 1) << option[0];
        EXPECT_THAT(runRafter(into(predict + undo)).err, HasSubstr("The whole session now uses"));
        EXPECT_EQ(shown().back(), plain[0]) << option[0];
    }
}

TEST_F(SessionMemory, KeepsTheBaselineOfAnImport) {
    const auto times = m_folder.write(
        "t.csv", "m,n,k,recipe,time_us\n64,64,64,fp16,300\n64,64,64,fp8-rowwise,330\n");
    jsonFrom(into({"import", times, "--device", "h100-sxm", "--baseline", "fp16"}));
    EXPECT_DOUBLE_EQ(shown().at(1)["speedup"], 300.0 / 330);
}

// No processor has fp64 as its own baseline, so the test means the same on all of them.
TEST_F(SessionMemory, IsMeasuredInItsOwnBaseline) {
    const std::string gemm = "gemm m=4 n=16 k=16";
    jsonFrom(into({"predict", gemm, "--device", "l4", "--baseline", "fp64"}));
    const std::string worker = filteredWorker(
        m_folder, R"(case $line in *'"type":"measure"'*) echo "$line" >> "$0.asked" ;; esac)");
    const auto measured = jsonFrom(into(quickly(gemm) + Command{"--worker", worker}));
    EXPECT_THAT(readFile(worker + ".asked"), HasSubstr("recipe=fp64"));
    EXPECT_THAT(column(shown({"--device", "cpu"}), "run"), ElementsAre("1"));
    EXPECT_EQ(shown({"--device", "cpu"}).at(0)["time_us"], measured.at(0)["time_us"]);
}

TEST_F(SessionMemory, IsAdvisedOnAsInItsReport) {
    jsonFrom(
        into({"predict", "conv batch=32 cin=64 cout=256 size=56x56 kernel=1 lowering=conv,gemm",
              "--device", "h100-sxm,l4"}));
    SQLite::Database(m_session, SQLite::OPEN_READWRITE)
        .exec("UPDATE devices SET shown_position = NULL WHERE id = 'l4'");
    const std::string report = m_folder / "report.html";
    ASSERT_EQ(runRafter({"export", m_session, "-o", report}).exitStatus, 0);
    for (const std::string& text :
         {runRafter({"advise", "--from", m_session}).out, readFile(report)})
        EXPECT_THAT(text, AllOf(HasSubstr("Convolution or GEMM: bf16 on h100-sxm"),
                                Not(HasSubstr("Layers on l4"))));
}

TEST_F(SessionMemory, SaysWhenItKeepsItsOwnDescriptionOfADevice) {
    const auto first = m_folder.write("v1.json", R"({"id": "x", "based_on": "h100-sxm"})");
    const auto second = m_folder.write(
        "v2.json", R"({"id": "x", "based_on": "h100-sxm", "bandwidth_gb_per_s": {"dram": 6700}})");
    const auto times = m_folder.write("t.csv", "m,n,k,dtype,time_us\n4096,4096,4096,fp16,200\n");
    jsonFrom(into({"import", times, "--device", first}));
    const auto remedy =
        AllOf(HasSubstr("keeps its own record of x"), HasSubstr("dram"), HasSubstr("another id"));
    const Command predict = {"predict", "gemm m=1 n=8192 k=8192", "--device"};
    EXPECT_THAT(runRafter(into(predict + Command{first})).err, Not(HasSubstr("keeps")));
    EXPECT_THAT(runRafter(into(predict + Command{second})).err, remedy);
    EXPECT_THAT(runRafter(into({"import", times, "--device", second})).err, remedy);
    EXPECT_THAT(runRafter({"show", m_session, "--device", second}).err, remedy);
}

// Makes every lock fail in this thread and in the programs that it starts.
bool denyLocks(unsigned error) {
    std::array<sock_filter, 9> filter = {
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 5),
         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_GETLK, 4, 0),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_SETLK, 3, 0),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_OFD_GETLK, 2, 0),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_OFD_SETLK, 1, 0),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error)}};
    const sock_fprog program{filter.size(), filter.data()};
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST_F(SessionMemory, NamesAFileSystemWithoutLocks) {
    const Command predict = {"predict", "gemm m=1 n=8 k=8", "--device", "l4", "--session"};
    jsonFrom(predict + Command{m_session});
    for (const unsigned error : {ENOLCK, ENOSYS}) {
        std::async(std::launch::async, [&] {
            ASSERT_TRUE(denyLocks(error));
            for (const Command& command :
                 {predict + Command{m_session}, predict + Command{m_folder / "new.rafter"},
                  Command{"show", m_session}}) {
                const Finished refused = runRafter(command);
                EXPECT_EQ(refused.exitStatus, 2);
                EXPECT_THAT(refused.err,
                            AllOf(HasSubstr(command.back()), HasSubstr("no file locks"),
                                  HasSubstr("local disk")));
            }
        }).get();
    }
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(m_folder.path()), {}), 1);
}

TEST(SavedTargets, AreUsedByName) {
    const ScratchDirectory folder;
    const std::string worker = filteredWorker(folder);
    EXPECT_THAT(column(jsonFrom({"targets", "--save", "my lab", "--worker", worker}), "name"),
                ElementsAre("This computer", "my lab"));
    const std::string session = folder / "work.rafter";
    jsonFrom(quickly("gemm m=1 n=16 k=16 recipe=fp32") +
             Command{"--target", "my lab", "--session", session});
    EXPECT_TRUE(std::filesystem::exists(worker + ".pids"));
    EXPECT_THAT(column(jsonFrom({"show", session, "--runs"}), "source"), ElementsAre("my lab"));
    EXPECT_THAT(runRafter({"doctor", "--target", "my lob"}).err,
                HasSubstr("Did you mean 'my lab'?"));
    EXPECT_EQ(jsonFrom({"targets", "--remove", "my lab"}).size(), 1);
}

} // namespace
} // namespace rafter::test
