#include "app/gui/files/recovery_offer.h"

#include "app/gui/common/text.h"
#include "core/base/error.h"

#include <QDateTime>
#include <QFileInfo>

namespace rafter::gui {
namespace {

namespace fs = std::filesystem;

// Empty if it holds nothing of the user's, in which case it is removed.
QString recoverableContents(const fs::path& file) {
    const Snapshot found{Session::open(file, Session::Access::Read).data()};
    if (!hasUnsavedWork(found)) {
        Session::recover(file);
        return {};
    }
    return counted(found.data.entries.size(), "workload") + " and " +
           counted(found.data.runs.size(), "run");
}

void showRecovery(const Workbench& bench, const RestoreWork& restore, const fs::path& file,
                  const QString& contents) {
    const QString when = QFileInfo(pathText(file)).lastModified().toString("yyyy-MM-dd hh:mm");
    const auto discard = [bench, restore, file] {
        bench.jobs.start("Discarding", [bench, restore, file](const JobControl&) -> Finish {
            Session::recover(file); // closing an untitled session removes it
            return [bench, restore] { offerRecovery(bench, restore); };
        });
    };
    bench.banner.post(
        {.tone = Tone::Warning,
         .text =
             "Rafter ended unexpectedly, with unsaved work from " + when + ": " + contents + ".",
         .offers = {{"Restore", [restore, file] { restore(file); }}, {"Discard", discard}},
         .topic = "recovery"});
}

} // namespace

void offerRecovery(const Workbench& bench, const RestoreWork& restore) {
    bench.jobs.start("Looking for unsaved work", [bench, restore](const JobControl&) -> Finish {
        for (const fs::path& file : Session::recoverable()) {
            try {
                if (const QString contents = recoverableContents(file); !contents.isEmpty())
                    return [=] { showRecovery(bench, restore, file, contents); };
            } catch (const InputError&) {
                continue; // left as it is: another Rafter may be able to read it
            }
        }
        return {};
    });
}

} // namespace rafter::gui
