#pragma once

#include "app/targets/saved_targets.h"

#include <QStringList>

namespace rafter::gui {

// The saved targets that are ticked, or else the first.
std::vector<Target> chosenTargets();
void chooseTargets(const QStringList& names);

} // namespace rafter::gui
