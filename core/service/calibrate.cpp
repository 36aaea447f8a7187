#include "core/service/calibrate.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/estimate/calibration_cases.h"
#include "core/service/measure.h"
#include "core/service/rows.h"
#include "core/service/sessions.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace rafter {
namespace {

Device onlyDeviceNamed(const std::string& name, const Context& context) {
    const std::vector<std::string_view> parts = splitText(name, ',');
    std::vector<Device> devices = findDevices({parts.begin(), parts.end()}, context);
    if (devices.size() != 1)
        throw InputError("calibrate fits one device at a time: name it with --device ID.");
    return std::move(devices.front());
}

std::string deviceLabelOf(const Run& run) {
    const auto gpu = run.info.conditions.find("gpu");
    return run.info.deviceId.empty() && gpu != run.info.conditions.end() ? gpu->second
                                                                         : run.info.deviceId;
}

Measurements readTimesToFit(const Source& source, ImportOptions options,
                            const std::string& deviceName, const Context& context) {
    if (looksLikeSession(source.path)) {
        if (!options.words.empty())
            throw InputError("Words such as recipe=fp16 cannot change the results of a session. "
                             "Leave them out.");
        SessionData session = readSession(source.path);
        return {std::move(session.devices), std::move(session.runs)};
    }
    const Catalogue catalogue = context.environment.catalogue();
    Measurements read = readMeasurements(source, catalogue, options);
    if (read.runs.size() != 1 || !read.runs.front().info.deviceId.empty() || deviceName.empty())
        return read;
    // The device's baseline decides what the table's empty cells mean.
    options.device = onlyDeviceNamed(deviceName, context);
    return readMeasurements(source, catalogue, options);
}

} // namespace

// Times without a device are taken to be the named one's; those of other devices are left out.
DeviceTimes timesInFile(const Source& source, ImportOptions options, const std::string& deviceName,
                        const Context& context) {
    Measurements read = readTimesToFit(source, std::move(options), deviceName, context);
    context.note(read.notes);
    std::set<std::string> labels;
    for (const Run& run : read.runs)
        labels.insert(deviceLabelOf(run));
    labels.erase("");
    const std::string listed = joinText({labels.begin(), labels.end()}, ", ");
    if (deviceName.empty() && (labels.size() != 1 || !deviceWithId(read.devices, listed)))
        throw InputError(
            fmt::format("Say with --device ID which device to calibrate.{}",
                        labels.empty() ? "" : " " + source.name + " has " + listed + "."));
    const Device* known = deviceWithId(read.devices, deviceName.empty() ? listed : deviceName);
    Device device = known ? *known : onlyDeviceNamed(deviceName, context);
    std::erase_if(read.runs, [&](const Run& run) {
        return !deviceLabelOf(run).empty() && deviceLabelOf(run) != device.id;
    });
    if (read.runs.empty() && !labels.empty())
        throw InputError(
            fmt::format("{} has no times of {}, only of {}.", source.name, device.id, listed));
    return {std::move(device), std::move(read.runs)};
}

DeviceTimes timesOnTarget(const Target& target, MeasureOptions options, double seconds,
                          const Context& context) {
    // The cases depend on the roofs, so the device is asked first.
    const Device device = measure({.targets = {target}}, context).runs.at(0).device;
    // Many shapes timed briefly teach the fit more than a few timed well.
    if (options.deadlineSeconds == 0 && !options.sustained)
        options.deadlineSeconds = device.isCpu() ? 0.015 : 0.06;
    options.timesStages = false;
    context.onNote(
        fmt::format("Measuring {} for {:g} s. Keep it otherwise idle.", device.name, seconds));
    MeasuredRun measured = std::move(measure({.targets = {target},
                                              .shapes = {calibrationCases(device)},
                                              .options = options,
                                              .budgetSeconds = seconds},
                                             context)
                                         .runs.at(0));
    switch (measured.ending) {
    case MeasuredRun::Ending::Interrupted:
        throw Cancelled();
    case MeasuredRun::Ending::WorkerLost:
        throw WorkerUnavailable(measured.problem);
    case MeasuredRun::Ending::NotSaved:
        throw InputError(measured.problem);
    case MeasuredRun::Ending::Done:
        break;
    }
    const auto& results = measured.run.results;
    const auto broke = [](const auto& result) { return isBroken(result->status); };
    const std::size_t brokenCount = std::ranges::count_if(results, broke);
    if (brokenCount > 0)
        context.onNote(
            fmt::format("{} cases failed or were incorrect, and are left out. The first: {}",
                        brokenCount, (*std::ranges::find_if(results, broke))->message));
    return {device, {std::move(measured.run)}, brokenCount};
}

CalibrationOutcome calibrate(const DeviceTimes& times, const CalibrationOrder& order,
                             const Context& context) {
    CalibrationOutcome outcome = calibrate(timesOf(times.runs, order.library, order.source),
                                           times.device, context.progress("fitting"));
    context.note(outcome.notes);
    if (order.saves && order.file.empty()) {
        context.onNote(fmt::format("Estimates for {} now use {}. Delete that file to undo this.",
                                   times.device.id,
                                   context.environment.install(outcome.calibration).string()));
    } else if (order.saves) {
        saveCalibration(outcome.calibration, order.file);
        context.onNote(fmt::format("Wrote {}.", order.file.string()));
    }
    return outcome;
}

} // namespace rafter
