#include "app/gui/measure/target_settings.h"

#include "app/gui/common/text.h"

#include <QSettings>

namespace rafter::gui {
namespace {

constexpr const char* chosenTargetsKey = "measure/targets";

} // namespace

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
