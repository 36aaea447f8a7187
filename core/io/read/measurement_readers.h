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
Measurements readSavedResults(const ImportJob& job);
Measurements readWorkerLines(const ImportJob& job);
Measurements readTorchTrace(const ImportJob& job);
Measurements readNsightCsv(const ImportJob& job);

// By id, name or driver name, with or without the vendor in front. Never by a part: "H100" could
// be any of three. May be null.
const Device* findNamedDevice(const Catalogue& catalogue, std::string_view name);

// Starts an imported run on `device`, which may be null; a note then says how to supply it.
// `reportedName` is what the file calls it.
Run& addImportedRun(Measurements& measurements, const ImportJob& job, const Device* device,
                    const std::string& reportedName);

// The user's device, else the one that the file names, else if it names none the fallback. May be
// null.
const Device* deviceForImport(const ImportJob& job, const std::string& reportedName);

// What fills in an imported workload's types. `device` may be null.
const Recipe& importBaseline(const Device* device);

RunInfo runInfoFor(RunKind kind, const Source& source);

} // namespace rafter
