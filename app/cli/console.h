#pragma once

#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "core/service/context.h"

namespace rafter {

// The command line as a service's context: notes and progress on stderr, and --session. For quick
// work, which Ctrl-C simply ends.
Context quickContext(const Arguments& arguments);

// The same for long work, which Ctrl-C stops in good order. The progress bar goes with the context.
Context longContext(const Arguments& arguments);

} // namespace rafter
