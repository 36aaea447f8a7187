#pragma once

#include "app/cli/command.h"
#include "app/cli/measuring.h"

namespace rafter {

// WHERE: --on, --via, --worker and --python, or a saved --target.
std::vector<Option> placeOptions(); // the first four, without --target
Option kernelsOption();
std::optional<KernelFile> kernelsFrom(const Arguments& arguments);
std::vector<Option> targetOptions();
bool namesTarget(const Arguments& arguments);
std::vector<Target> targetsFrom(const Arguments& arguments); // each --via and --on adds one
Target targetFrom(const Arguments& arguments);               // throws InputError if several

} // namespace rafter
