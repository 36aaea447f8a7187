#pragma once

#include "core/device/device.h"
#include "core/protocol/result.h"

namespace rafter {

// What a file of times holds, whichever tool wrote it.
struct Measurements {
    std::vector<Device> devices; // every device that a run names
    // Rafter's own results are Measured runs, whose workloads belong in the session too; other
    // tools' times are Imported. A run's deviceId is empty if neither file nor user named one.
    std::vector<Run> runs;
    std::vector<Workload> workloads; // of the Measured runs, and of rows that were only predicted
    std::vector<StepAccount> steps;  // for a trace, one a GPU. Show them before the notes.
    std::vector<std::string> notes;
};

} // namespace rafter
