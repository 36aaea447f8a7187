#include "app/gui/files/recovery_offer.h"

#include "app/gui/common/text.h"

#include <QDateTime>
#include <QFileInfo>

namespace rafter::gui {
namespace {

namespace fs = std::filesystem;

void showRecovery(const Workbench& bench, const RestoreWork& restore, const fs::path& file,
                  const QString& contents) {
    const QString when = QFileInfo(pathText(file)).lastModified().toString("yyyy-MM-dd hh:mm");
    const auto discard = [bench, restore, file] {
        bench.jobs.start("Discarding", [bench, restore, file](const JobControl&) -> Finish {
            recoverSession(file); // closing an untitled session removes it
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
        const std::optional<SessionState> found = findUnsavedWork(bench.environment);
        if (!found)
            return {};
        const QString contents = counted(found->data.entries.size(), "workload") + " and " +
                                 counted(found->data.runs.size(), "run");
        return [=, file = found->path] { showRecovery(bench, restore, file, contents); };
    });
}

} // namespace rafter::gui
