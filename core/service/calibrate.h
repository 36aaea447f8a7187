#pragma once

#include "core/estimate/calibrate.h"
#include "core/io/read/measurements.h"
#include "core/protocol/messages.h"
#include "core/runner/target.h"
#include "core/service/context.h"

namespace rafter {

// One device's times, to fit the estimate to.
struct DeviceTimes {
    Device device;
    std::vector<Run> runs;
    std::size_t brokenCount = 0; // of the cases that were measured just now
};

// From a session or any file of times. `deviceName` may be empty where the file has one device.
DeviceTimes timesInFile(const Source& source, ImportOptions options, const std::string& deviceName,
                        const Context& context);
// Measures for about `seconds`. The results go to the context's session, even after a stop.
DeviceTimes timesOnTarget(const Target& target, MeasureOptions options, double seconds,
                          const Context& context);

struct CalibrationOrder {
    // Estimates will cite this and `source`. If empty, they come from the runs.
    std::string library;
    std::string source;
    bool saves = true;
    std::filesystem::path file; // empty: the environment's folder of calibrations
};
CalibrationOutcome calibrate(const DeviceTimes& times, const CalibrationOrder& order,
                             const Context& context);

} // namespace rafter
