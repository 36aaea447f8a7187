#pragma once

#include "app/cli/command.h"
#include "app/cli/measuring.h"

namespace rafter {

// WHERE: --on, --via and --worker.
std::vector<Option> targetOptions();
bool namesTarget(const Arguments& arguments);
std::vector<Target> targetsFrom(const Arguments& arguments); // each --via and --on adds one
Target targetFrom(const Arguments& arguments);               // throws InputError if several

// Does the work. If the target's worker is missing or old and can be copied, offers to (or with
// --install-worker does), and does the work again.
void withWorkerOnOffer(const Target& target, const Arguments& arguments,
                       const std::function<void()>& work);

} // namespace rafter
