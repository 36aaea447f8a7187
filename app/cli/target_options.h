#pragma once

#include "app/cli/command.h"
#include "app/cli/measuring.h"

namespace rafter {

// WHERE: --on, --via and --worker.
std::vector<Option> targetOptions();
bool namesTarget(const Arguments& arguments);
std::vector<Target> targetsFrom(const Arguments& arguments); // each --via and --on adds one
Target targetFrom(const Arguments& arguments);               // throws InputError if several

// If the target's worker is missing or old and can be copied, offers to (or with --install-worker
// does), and says whether it did.
bool offerToInstallWorker(const Target& target, const WorkerMissing& error,
                          const Arguments& arguments);

} // namespace rafter
