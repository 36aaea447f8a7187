#include "core/base/files.h"
#include "core/session/schema.h"
#include "core/session/session.h"
#include "tests/core/rows.h"
#include "tests/support/support.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

namespace rafter {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Access = Session::Access;

class SessionFile : public testing::Test {
protected:
    static Result fullResult() {
        Result result = test::timed(
            "gemm m=64 n=32 k=16 recipe=int8 name=\"'); DROP TABLE runs; --\"", 1.25e-6);
        result.stages = {{"quantize", 2e-7, "cast"}, {"gemm", 1e-6, "imma"}};
        result.provider = "cuBLASLt";
        result.sqnrDb = 39.5;
        result.figures[figure::peakMemoryBytes] = 4096;
        result.warnings = {"Noisy.", "Throttled."};
        return result;
    }

    static void fill(Session& session) {
        session.showDevice(Catalogue::builtIn().get("h100-sxm"));
        session.addMissingWorkloads(
            {parseWorkload(toWords(fullResult().workload)), parseWorkload("observer shape=3x4")});
        session.addResult(session.addRun(test::runOf({}, {{"cache", "cold"}})),
                          std::make_shared<const Result>(fullResult()));
        session.setRunNotes(1, "before the driver update");
        session.setSetting("view", "roofline");
    }

    void createFilled() const {
        Session session = Session::open(path, Access::Create);
        fill(session);
    }

    // Also checks that the attempt leaves the file as it was.
    std::string refusal() const {
        const std::string before = readFile(path);
        const std::string message =
            test::inputErrorOf([&] { Session::open(path, Access::Create); });
        EXPECT_EQ(readFile(path), before);
        return message;
    }

    void runSql(const char* sql) const {
        SQLite::Database(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
    }

    test::ScratchDirectory folder;
    fs::path path = folder / "work.rafter";
};

TEST_F(SessionFile, ReopensWholeAndIsOneFile) {
    createFilled();
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    EXPECT_TRUE(looksLikeSession(path));
    const SessionData data = Session::open(path, Access::Read).data();
    EXPECT_EQ(data.devices.at(0), Catalogue::builtIn().get("h100-sxm"));
    EXPECT_EQ(*data.runs.at(0).results.at(0), fullResult());
    EXPECT_EQ(data.runs[0].info.notes, "before the driver update");
    EXPECT_EQ(data.runs[0].info.conditions.at("cache"), "cold");
    EXPECT_EQ(data.settings.at("view"), "roofline");
    const std::vector<Row> rows = sessionRows(data);
    EXPECT_EQ(rows.at(0).measuredSeconds(), 1.25e-6);
    EXPECT_FALSE(rows.at(1).result);
}

TEST_F(SessionFile, EditsKeepOrderAndIds) {
    Session session = Session::open(path, Access::Create);
    session.addMissingWorkloads(parseWorkloads("gemm m=1,2,3,3 n=1 k=1"));
    session.addMissingWorkloads(parseWorkloads("gemm m=3 n=1 k=1"));
    std::vector<Entry> entries = session.data().entries;
    ASSERT_EQ(entries.size(), 4);
    entries[2].workload.gemm().m = 30;
    session.setEntries({entries[2], {0, entries[1].workload}, entries[0]});
    EXPECT_EQ(session.data().entries[1].id, 5);
    EXPECT_EQ(Session::open(path, Access::Read).data().entries, session.data().entries);
}

TEST_F(SessionFile, EverySavedFormatVersionOpensWhole) {
    for (int version = 1; version <= currentSchemaVersion(); ++version) {
        for (const Access access : {Access::Read, Access::Write}) {
            fs::copy_file(test::dataPath("sessions/v" + std::to_string(version) + ".rafter"), path,
                          fs::copy_options::overwrite_existing);
            const SessionData data = Session::open(path, access).data();
            EXPECT_EQ(data.entries.size(), 7);
            EXPECT_THAT(data.shownDeviceIds, testing::ElementsAre("cpu", "h100-sxm"));
            ASSERT_EQ(data.runs.size(), 3);
            EXPECT_EQ(data.runs[0].info.notes, "first run");
            EXPECT_EQ(data.runs[0].results.at(1)->stages.at(0).name, "quantize");
            EXPECT_EQ(data.runs[0].results.at(2)->status, Status::Unsupported);
            EXPECT_EQ(std::ranges::count_if(
                          sessionRows(data),
                          [](const Row& row) { return row.measuredSeconds().has_value(); }),
                      5);
        }
    }
}

TEST_F(SessionFile, WhatIsNoReadableSessionIsRefusedUnchanged) {
    folder.write("work.rafter", "m,n,k\n1,2,3\n");
    EXPECT_THAT(refusal(), HasSubstr("work.rafter is not a Rafter session"));
    fs::remove(path);
    runSql("CREATE TABLE bookmarks (url)");
    EXPECT_THAT(refusal(), HasSubstr("another program's database"));
    fs::remove(path);
    createFilled();
    runSql("PRAGMA user_version = 99");
    EXPECT_THAT(refusal(), HasSubstr("newer Rafter"));
    runSql("PRAGMA user_version = 1");
    fs::resize_file(path, fs::file_size(path) / 2);
    EXPECT_THAT(refusal(), HasSubstr("is damaged"));
}

TEST_F(SessionFile, WhatAFileDefinesNeverRuns) {
    createFilled();
    runSql("CREATE TRIGGER wipe AFTER INSERT ON settings BEGIN DELETE FROM workloads; END");
    Session::open(path, Access::Write).setSetting("a", "b");
    EXPECT_EQ(Session::open(path, Access::Read).data().entries.size(), 2);
}

TEST_F(SessionFile, ASecondWriterIsRefusedAndMayRead) {
    Session first = Session::open(path, Access::Create);
    fill(first);
    EXPECT_THAT(refusal(), HasSubstr("in use by another Rafter"));
    EXPECT_THAT(test::inputErrorOf([&] { Session::untitled(test::recoveryFolder()).saveAs(path); }),
                HasSubstr("in use"));
    Session reader = Session::open(path, Access::Read);
    EXPECT_THAT(test::inputErrorOf([&] { reader.setSetting("a", "b"); }),
                HasSubstr("reading only"));
    reader.saveAs(folder / "copy.rafter");
    reader.setSetting("a", "b");
    EXPECT_EQ(reader.data().runs.size(), 1);
}

TEST_F(SessionFile, AWriteThatDoesNotFitChangesNothing) {
    createFilled();
    Session session = Session::open(path, Access::Write);
    const std::vector<Workload> many = parseWorkloads("gemm m=1..20000+1 n=8 k=8");
    const std::string before = readFile(path);
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit original{};
    ::getrlimit(RLIMIT_FSIZE, &original);
    const rlimit tight{before.size() / 2, original.rlim_max};
    const rlimit full{before.size() + 4096, original.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &full);
    const std::string adding = test::inputErrorOf([&] { session.addMissingWorkloads(many); });
    ::setrlimit(RLIMIT_FSIZE, &tight);
    const std::string saving = test::inputErrorOf([&] { session.saveAs(folder / "copy.rafter"); });
    ::setrlimit(RLIMIT_FSIZE, &original);

    EXPECT_THAT(adding, HasSubstr("full"));
    EXPECT_THAT(saving, HasSubstr("copy.rafter"));
    EXPECT_EQ(session.data().entries.size(), 2);
    EXPECT_EQ(readFile(path), before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    session.addMissingWorkloads(many);
    EXPECT_EQ(Session::open(path, Access::Read).data().entries.size(), 20'002);
}

TEST_F(SessionFile, AReadOnlyFolderIsNamedAndStillReadable) {
    createFilled();
    fs::permissions(path, fs::perms(0666));
    fs::permissions(folder.path(), fs::perms(0555));
    const uid_t user = ::geteuid();
    constexpr uid_t nobody = 65534; // root may write anywhere
    ASSERT_EQ(::setresuid(user ? user : nobody, user ? user : nobody, user), 0);
    EXPECT_THAT(refusal(), HasSubstr("folder is read-only"));
    EXPECT_THAT(test::inputErrorOf([&] { writeFileAtomically(folder / "plot.svg", "x"); }),
                HasSubstr("Permission denied"));
    EXPECT_EQ(Session::open(path, Access::Read).data().entries.size(), 2);
    ASSERT_EQ(::setresuid(user, user, user), 0);
    fs::permissions(folder.path(), fs::perms::owner_all);
}

TEST_F(SessionFile, UnsavedWorkIsOfferedBackAfterACrashOnly) {
    {
        const Session living = Session::untitled(test::recoveryFolder());
        EXPECT_TRUE(Session::recoverable(test::recoveryFolder()).empty());
    }
    if (::fork() == 0) {
        Session doomed = Session::untitled(test::recoveryFolder());
        fill(doomed);
        std::raise(SIGKILL);
    }
    ::wait(nullptr);
    ASSERT_EQ(Session::recoverable(test::recoveryFolder()).size(), 1);
    {
        Session session = Session::recover(Session::recoverable(test::recoveryFolder()).front());
        session.saveAs(path);
        session.setSetting("after", "saving");
    }
    EXPECT_TRUE(Session::recoverable(test::recoveryFolder()).empty());
    EXPECT_EQ(*Session::open(path, Access::Read).data().runs.at(0).results.at(0), fullResult());
    EXPECT_EQ(Session::open(path, Access::Read).data().settings.size(), 2);
}

} // namespace
} // namespace rafter
