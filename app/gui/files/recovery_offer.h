#pragma once

#include "app/gui/workbench.h"

namespace rafter::gui {

using RestoreWork = std::function<void(const std::filesystem::path&)>;

// Looks for untitled work that a crash left behind, and offers it in the banner.
void offerRecovery(const Workbench& bench, const RestoreWork& restore);

} // namespace rafter::gui
