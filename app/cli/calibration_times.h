#pragma once

#include "app/cli/command.h"
#include "core/device/device.h"
#include "core/protocol/result.h"

// The two places that `calibrate` gets its times from.
namespace rafter {

struct DeviceRuns {
    Device device;
    std::vector<Run> runs;
};

// FILE [WORDS], --device and --time-unit.
DeviceRuns runsFromFile(const Arguments& arguments);

// WHERE, --seconds and the timing options. What was measured goes to --session, after Ctrl-C too.
DeviceRuns runsFromTarget(const Arguments& arguments);

} // namespace rafter
