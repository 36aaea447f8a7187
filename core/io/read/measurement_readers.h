#pragma once

#include "core/io/read/measurements.h"

// One reader for each format of measurements, and what they share.
namespace rafter {

struct ImportJob {
    const Source& source;
    const Catalogue& catalogue;
    const ImportOptions& options;
    const Progress& progress;

    void report(double fraction) const {
        if (progress)
            progress(fraction);
    }
};

Measurements readTimingTable(const ImportJob& job);
Measurements readBenchmarkTimes(const ImportJob& job);
Measurements readSavedResults(const ImportJob& job);
Measurements readWorkerLines(const ImportJob& job);
Measurements readTorchTrace(const ImportJob& job);
Measurements readNsightCsv(const ImportJob& job);

// Finds a device by its id, name or driver name, with or without the vendor in front. Returns null
// for part of a name, since "H100" could be any of three devices.
const Device* findNamedDevice(const Catalogue& catalogue, std::string_view name);

// Starts an imported run on `device`, which may be null; a note then says how to supply it.
// `reportedName` is what the file calls it.
Run& addImportedRun(Measurements& measurements, const ImportJob& job, const Device* device,
                    const std::string& reportedName);

// The device that the user gave, or else the one that the file names. The fallback device applies
// only if the file names none. May be null.
const Device* deviceForImport(const ImportJob& job, const std::string& reportedName);

// The recipe of an imported workload that names none. `device` may be null.
const Recipe& importBaseline(const Device* device);

// Resolves an imported workload for its device, with a note if that had to assume its recipe.
Workload resolvedImport(const Workload& workload, const Device* device,
                        std::vector<std::string>& notes);

RunInfo runInfoFor(RunKind kind, const Source& source);

} // namespace rafter
