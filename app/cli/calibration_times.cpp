#include "app/cli/calibration_times.h"

#include "app/cli/common_options.h"
#include "app/cli/measuring.h"
#include "app/cli/session_writing.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/estimate/calibration_cases.h"
#include "core/io/read/measurements.h"
#include "core/session/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

namespace rafter {
namespace {

constexpr double defaultCalibrationSeconds = 120;
// Many shapes timed briefly teach the fit more than a few timed well.
constexpr double cpuCaseSeconds = 0.015;
constexpr double gpuCaseSeconds = 0.06;

Device onlyDeviceFrom(const Arguments& arguments) {
    std::vector<Device> devices = devicesFrom(arguments);
    if (devices.size() != 1)
        throw InputError("calibrate fits one device at a time: name it with --device ID.");
    return std::move(devices.front());
}

// Times without a device are taken to be the named one's; those of other devices are left out.
DeviceRuns runsOfOneDevice(std::vector<Run> runs, const std::vector<Device>& devices,
                           const Arguments& arguments, const std::string& file) {
    const auto labelOfRun = [](const Run& run) {
        const auto gpu = run.info.conditions.find("gpu");
        return run.info.deviceId.empty() && gpu != run.info.conditions.end() ? gpu->second
                                                                             : run.info.deviceId;
    };
    std::set<std::string> labels;
    for (const Run& run : runs)
        labels.insert(labelOfRun(run));
    labels.erase("");
    const std::string listed = joinText({labels.begin(), labels.end()}, ", ");
    if (!arguments.has("--device") && (labels.size() != 1 || devices.empty()))
        throw InputError(fmt::format("Say with --device ID which device to calibrate.{}",
                                     labels.empty() ? "" : " " + file + " has " + listed + "."));
    const Device* known = deviceWithId(devices, arguments.value("--device").value_or(listed));
    Device device = known ? *known : onlyDeviceFrom(arguments);
    std::erase_if(runs, [&](const Run& run) {
        return !labelOfRun(run).empty() && labelOfRun(run) != device.id;
    });
    if (runs.empty() && !labels.empty())
        throw InputError(
            fmt::format("{} has no times of {}, only of {}.", file, device.id, listed));
    return {std::move(device), std::move(runs)};
}

void measureFor(double seconds, const MeasureJob& job, std::optional<Session>& session, Run& run) {
    struct TimeIsUp {};
    ProgressBar bar;
    const auto start = std::chrono::steady_clock::now();
    const auto beforeCase = [&](std::size_t, std::size_t, const Workload&) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        if (elapsed.count() > seconds)
            throw TimeIsUp();
        bar.show(elapsed.count() / seconds, fmt::format("{} cases", run.results.size()));
    };
    const auto begin = [&](const Device& device, const RunInfo& info) {
        run.info = info;
        if (session)
            session->showDevice(device);
    };
    const auto keep = [&](const std::shared_ptr<const Result>& result) {
        if (session)
            session->addResult(run.info, result);
        run.results.push_back(result);
    };
    try {
        measureWorkloads(job, {printNote, begin, beforeCase, keep}, interruptToken());
    } catch (const TimeIsUp&) {
        return;
    }
}

// Only those that the time allowed.
void listMeasuredCases(std::optional<Session>& session, const Device& device, const Run& run) {
    if (!session || run.results.empty())
        return;
    std::vector<Workload> workloads;
    workloads.reserve(run.results.size());
    for (const auto& result : run.results)
        workloads.push_back(result->workload);
    session->addMissingWorkloads(withBaseline(workloads, baselineRecipe(device)));
}

} // namespace

DeviceRuns runsFromFile(const Arguments& arguments) {
    const std::string& file = arguments.positional.front();
    ImportOptions options{.timeUnit = timeUnitFrom(arguments)};
    options.words =
        wordsFromArguments({arguments.positional.begin() + 1, arguments.positional.end()}).words;
    if (looksLikeSession(file)) {
        if (!options.words.empty())
            throw InputError("A session's results are complete, so words cannot change them.");
        const Session session = Session::open(file, Session::Access::Read);
        return runsOfOneDevice(session.data().runs, session.data().devices, arguments, file);
    }
    const Source source = sourceFrom(file, arguments);
    const Catalogue catalogue = catalogueFrom(arguments);
    Measurements measurements = readMeasurements(source, catalogue, options);
    // The device's baseline decides what the table's empty cells mean.
    if (measurements.runs.size() == 1 && measurements.runs.front().info.deviceId.empty() &&
        arguments.has("--device")) {
        options.device = onlyDeviceFrom(arguments);
        measurements = readMeasurements(source, catalogue, options);
    }
    std::ranges::for_each(measurements.notes, printNote);
    return runsOfOneDevice(std::move(measurements.runs), measurements.devices, arguments, file);
}

DeviceRuns runsFromTarget(const Arguments& arguments) {
    const double seconds = arguments.number("--seconds").value_or(defaultCalibrationSeconds);
    if (seconds <= 0)
        throw InputError("--seconds must be above 0.");
    MeasureJob job{.target = targetFrom(arguments), .options = timingFrom(arguments)};
    job.options.timesStages = false;
    std::optional<Session> session;
    if (const auto path = arguments.value("--session")) {
        session = Session::open(*path, Session::Access::Create);
        joinSession(job, session->data());
    }
    // The cases depend on the roofs, so the device is asked first.
    Device device;
    withWorkerOnOffer(job.target, arguments,
                      [&] { device = deviceAt(job, interruptToken(), printNote); });
    if (job.options.deadlineSeconds == 0 && !job.options.sustained)
        job.options.deadlineSeconds = device.isCpu() ? cpuCaseSeconds : gpuCaseSeconds;
    job.workloads = calibrationCases(device);
    printNote(
        fmt::format("Measuring {} for {:g} s. Keep it otherwise idle.", device.name, seconds));
    Run run;
    try {
        measureFor(seconds, job, session, run);
    } catch (...) {
        listMeasuredCases(session, device, run);
        throw;
    }
    listMeasuredCases(session, device, run);
    return {std::move(device), {std::move(run)}};
}

} // namespace rafter
