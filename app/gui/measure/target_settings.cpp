#include "app/gui/measure/target_settings.h"

#include "app/gui/common/text.h"
#include "core/base/error.h"

#include <QSettings>

namespace rafter::gui {
namespace {

constexpr const char* targetsKey = "targets";
constexpr const char* chosenTargetsKey = "measure/targets";

} // namespace

std::vector<Target> savedTargets() {
    QSettings settings;
    const auto text = [&](const char* key) { return settings.value(key).toString().toStdString(); };
    std::vector<Target> targets;
    const int count = settings.beginReadArray(targetsKey);
    for (int index = 0; index < count; ++index) {
        settings.setArrayIndex(index);
        Target& target =
            targets.emplace_back(Target{text("name"), text("on"), text("via"), text("worker")});
        try {
            splitLauncher(target.via);
        } catch (const InputError&) {
            // As one word it can still be shown and corrected, and fails to start with its text.
            std::erase(target.via, '\'');
            target.via = '\'' + target.via + '\'';
        }
    }
    settings.endArray();
    if (targets.empty())
        targets.push_back({.name = "This computer"});
    return targets;
}

void saveTargets(const std::vector<Target>& targets) {
    QSettings settings;
    settings.remove(targetsKey);
    settings.beginWriteArray(targetsKey);
    QStringList names;
    for (const Target& target : targets) {
        const QString stem = toQt(target.name.empty() ? describeTarget(target) : target.name);
        QString name = stem;
        for (int suffix = 2; names.contains(name); ++suffix)
            name = stem + ' ' + QString::number(suffix);
        settings.setArrayIndex(static_cast<int>(names.size()));
        names << name;
        settings.setValue("name", name);
        settings.setValue("on", toQt(target.on));
        settings.setValue("via", toQt(target.via));
        settings.setValue("worker", toQt(target.workerPath));
    }
    settings.endArray();
}

std::vector<Target> chosenTargets() {
    const QStringList names = QSettings().value(chosenTargetsKey).toStringList();
    const std::vector<Target> saved = savedTargets();
    std::vector<Target> chosen = saved;
    std::erase_if(chosen, [&](const Target& target) { return !names.contains(toQt(target.name)); });
    return chosen.empty() ? std::vector{saved.front()} : chosen;
}

void chooseTargets(const QStringList& names) {
    QSettings().setValue(chosenTargetsKey, names);
}

} // namespace rafter::gui
