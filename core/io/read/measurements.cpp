#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/encoding_advice.h"
#include "core/io/read/formats.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {

Measurements readMeasurements(const Source& source, const Catalogue& catalogue,
                              ImportOptions options, const Progress& progress) try {
    const FileFormat& format = recognize(source);
    if (format.isOwn && !options.words.empty())
        throw InputError(source.name + " holds Rafter's own results, which words cannot change.");
    if (format.id == "shapes" && options.timeUnit.empty())
        throw InputError(source.name +
                         " has shapes but no times. If its other columns are times or rates, as "
                         "in Triton's perf_report, give their unit: --time-unit ms or --time-unit "
                         "tflops. Otherwise add a column such as time_us, or predict the shapes "
                         "with `rafter predict --from`.");
    const auto readTimes = format.id == "shapes" ? readTimingTable : format.readTimes;
    if (!readTimes)
        throw InputError(fmt::format("{} is {}, and holds no times to import. {}", source.name,
                                     format.description, usageOf(format.role)));
    // Of a time that exists already, it says whose it is, and asks for nothing.
    if (const Word* provider = findWord(options.words, "provider"))
        options.provider = provider->value;
    removeWord(options.words, "provider");

    Measurements read = readTimes({source, catalogue, options, progress});
    for (const Run& run : read.runs) {
        for (const auto& result : run.results)
            noteIfUndecoded(result->workload.name + result->provider + result->kernel, source,
                            read.notes);
    }
    return read;
} catch (const InputError& error) {
    rethrowWithEncodingAdvice(error, source);
}

const Device* findNamedDevice(const Catalogue& catalogue, std::string_view name) {
    const std::string wanted = squashed(name);
    const auto isWanted = [&](const std::string& candidate) {
        const std::string plain = squashed(candidate);
        return plain.ends_with(wanted) &&
               isOneOf(plain.substr(0, plain.size() - wanted.size()),
                       {"", "nvidia", "nvidiageforce", "tesla", "amd", "amdinstinct"});
    };
    if (const Device* device = catalogue.findByDriverName(name); device || wanted.empty())
        return device;
    for (const Device& device : catalogue.devices()) {
        if (isWanted(device.id) || isWanted(device.name) ||
            std::ranges::any_of(device.driverNames, isWanted))
            return &device;
    }
    return nullptr;
}

const Device* deviceForImport(const ImportJob& job, const std::string& reportedName) {
    if (job.options.device)
        return &*job.options.device;
    if (reportedName.empty() && job.options.fallbackDevice)
        return &*job.options.fallbackDevice;
    return findNamedDevice(job.catalogue, reportedName);
}

Run& addImportedRun(Measurements& measurements, const ImportJob& job, const Device* device,
                    const std::string& reportedName) {
    Run& run = measurements.runs.emplace_back(Run{runInfoFor(RunKind::Imported, job.source)});
    if (!reportedName.empty())
        run.info.conditions["gpu"] = reportedName;
    if (!device) {
        addOnce(measurements.notes,
                (reportedName.empty() ? "The file names no device"
                                      : fmt::format("The device '{}' is not in the catalogue",
                                                    elided(reportedName, 60))) +
                    ", so its rows have no bound or estimate. Choose their device in the "
                    "window, or import them with `rafter import --device ID` or --device-file.");
        return run;
    }
    run.info.deviceId = device->id;
    putById(measurements.devices, *device);
    if (reportedName.empty() && !job.options.device && job.options.fallbackDevice)
        addOnce(measurements.notes,
                fmt::format("Times that name no device were taken to be from {}.", device->id));
    const Device* named = findNamedDevice(job.catalogue, reportedName);
    if (named && named->id != device->id)
        measurements.notes.push_back(fmt::format(
            "The file names {}, but its rows are shown on {}, as asked.", named->id, device->id));
    return run;
}

const Recipe& importBaseline(const Device* device) {
    return device ? baselineRecipe(*device) : recipeNamed("bf16");
}

Workload resolvedImport(const Workload& workload, const Device* device,
                        std::vector<std::string>& notes) {
    const Recipe& baseline = importBaseline(device);
    if (!workload.recipe && hasWord(workload.op(), "recipe"))
        addOnce(notes, fmt::format("Rows without a recipe were read as {}. If they ran in another, "
                                   "add recipe=NAME.",
                                   baseline.name));
    return resolvedOn(workload, baseline, device);
}

RunInfo runInfoFor(RunKind kind, const Source& source) {
    return {.kind = kind, .startedAt = timestampNow(), .source = validUtf8(source.name)};
}

} // namespace rafter
