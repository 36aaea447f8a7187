#pragma once

#include "core/runner/target.h"

#include <QStringList>

// Targets are commands to run, so they come from the user's own settings and never from a session.
namespace rafter::gui {

std::vector<Target> savedTargets(); // never empty; the names are unique
void saveTargets(const std::vector<Target>& targets);

// Never empty either: with none ticked, the first.
std::vector<Target> chosenTargets();
void chooseTargets(const QStringList& names);

} // namespace rafter::gui
