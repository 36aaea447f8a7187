#pragma once

#include "app/cli/command.h"

namespace rafter {

// Throws InputError if the command would write over a session, or over a file that it also names
// for another purpose.
void refuseOverwrites(const Command& command, const Arguments& arguments);

} // namespace rafter
