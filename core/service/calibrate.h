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
// What was measured goes to the context's session, after a stop too.
DeviceTimes timesOnTarget(const Target& target, MeasureOptions options, double seconds,
                          const Context& context);

struct CalibrationOrder {
    std::string library; // these two are what estimates will name; empty to take the runs' own
    std::string source;
    bool saves = true;
    std::filesystem::path file; // empty: where the environment's estimates find it
};
CalibrationOutcome calibrate(const DeviceTimes& times, const CalibrationOrder& order,
                             const Context& context);

} // namespace rafter
