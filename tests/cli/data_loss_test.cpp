#include "tests/cli/programs.h"

namespace rafter::test {
namespace {

using testing::HasSubstr;

class DataLoss : public testing::Test {
protected:
    // Runs in the scratch folder, with Rafter's programs on PATH.
    Finished shell(const std::string& line) const {
        return runProgram({"/bin/sh", "-c", R"(cd "$0" && PATH="$1:$PATH" && )" + line,
                           m_folder.path().string(), programPath("").string()});
    }

    ScratchDirectory m_folder;
};

TEST_F(DataLoss, NoClosedStreamIsWrittenIntoASession) {
    filteredWorker(m_folder);
    m_folder.write("times.csv", "m,n,k,time_us\n8,8,8,5\n");
    const std::string measure = "rafter measure gemm m=4 n=16 k=16 recipe=fp32 --deadline 0.002 "
                                "--cache warm --worker ./worker --session s.rafter";
    std::size_t runs = 0;
    for (const char* closed : {"", "2>&-", ">&-", "<&-", "<&- 2>&-", "<&- >&- 2>&-"}) {
        for (const std::string& command :
             {measure, std::string("rafter import times.csv --session s.rafter")}) {
            const bool losesResults =
                std::string(" ").append(closed).find(" >&-") != std::string::npos;
            EXPECT_EQ(shell(command + " " + closed).exitStatus, losesResults ? 1 : 0)
                << command << closed;
            ASSERT_EQ(jsonFrom({"show", (m_folder / "s.rafter").string(), "--runs"}).size(), ++runs)
                << command << closed;
        }
    }
}

TEST_F(DataLoss, AWorkerKeepsItsRepliesApartFromClosedStreams) {
    EXPECT_THAT(shell("rafter-cpu <&- 2>&-").out, HasSubstr(R"("type":"hello")"));
    const Finished mute = shell("rafter-cpu </dev/null >&-");
    EXPECT_EQ(mute.exitStatus, 1);
    EXPECT_THAT(mute.err, HasSubstr("Cannot write a reply"));
}

TEST_F(DataLoss, NoOutputReplacesAnInput) {
    std::filesystem::create_directory(m_folder / "model");
    m_folder.write("model/config.json", readFile(dataPath("import/config/llama.json")));
    m_folder.write("in.csv", "m,n,k,time_us\n8,8,8,5\n");
    m_folder.write("device.json", R"({"id": "mine", "based_on": "l4"})");
    m_folder.write("x.npy", readFile(dataPath("npy/f4_little_c_v1.npy")));
    ASSERT_EQ(shell("rafter predict --from in.csv --device l4 --session s.rafter && "
                    "rafter targets --save lab --worker ./x.npy && "
                    "rafter job --from in.csv -o job.jsonl && ln -s s.rafter link.png && "
                    "ln s.rafter hard.csv && ln -s x.npy x.png && ln -s in.csv alias.csv")
                  .exitStatus,
              0);
    const std::string checksums =
        "cksum model/config.json in.csv device.json x.npy s.rafter job.jsonl";
    const std::string before = shell(checksums).out;
    for (const char* line : {
             "rafter job --from in.csv -o in.csv",
             "rafter job --from in.csv -o model/../alias.csv",
             "rafter job --from - -o in.csv < in.csv",
             "rafter job --from model -o model/config.json",
             "rafter job --suite demo --resume in.csv -o in.csv",
             "rafter job --suite demo -o s.rafter",
             "rafter measure --from in.csv --trace in.csv",
             "rafter measure --from in.csv --trace new.rafter --session ./new.rafter",
             "rafter export s.rafter -o link.png",
             "rafter export s.rafter -o hard.csv",
             "rafter export s.rafter --device l4,device.json -o device.json",
             "rafter export s.rafter --device-file device.json -o device.json",
             "rafter calibrate in.csv --device l4 -o in.csv",
             "rafter observe x.npy -o x.png",
             "rafter-cpu < job.jsonl >> job.jsonl",
             "rafter job --suite demo -o /dev/stdout >> job.jsonl",
             "cd model && rafter measure --suite demo --target lab --trace ../x.npy",
         }) {
        const Finished refused = shell(line);
        EXPECT_EQ(refused.exitStatus, 2) << line;
        EXPECT_THAT(refused.err, HasSubstr("to another")) << line;
        ASSERT_EQ(shell(checksums).out, before) << line;
    }
}

// The window's exports go through this too.
TEST_F(DataLoss, NoExportReplacesASession) {
    const std::string saved = readFile(dataPath("sessions/v1.rafter"));
    const std::filesystem::path session = m_folder.write("figure.png", saved);
    EXPECT_THAT(inputErrorOf([&] { writeFileAtomically(session, "pixels"); }),
                HasSubstr("is a session"));
    EXPECT_EQ(readFile(session), saved);
}

} // namespace
} // namespace rafter::test
