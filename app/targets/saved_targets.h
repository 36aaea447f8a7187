#pragma once

#include "core/runner/target.h"

namespace rafter {

// Named targets, for the window and the command line alike. They are commands to run, so they come
// from the user's own settings and never from a session.

std::vector<Target> savedTargets(); // never empty; the names are unique
// These two throw InputError.
Target savedTargetNamed(const std::string& name);
void saveTargets(const std::vector<Target>& targets);

} // namespace rafter
