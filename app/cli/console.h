#pragma once

#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "core/service/context.h"

namespace rafter {

// A Context for the command line: notes and progress go to stderr, and results to --session. This
// one is for quick work, which Ctrl-C simply ends.
Context quickContext(const Arguments& arguments);

// The same for long work, which Ctrl-C stops cleanly. The progress bar lasts as long as the
// context.
Context longContext(const Arguments& arguments);

} // namespace rafter
