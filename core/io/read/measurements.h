#pragma once

#include "core/base/progress.h"
#include "core/device/catalogue.h"
#include "core/io/read/source.h"
#include "core/protocol/measurements.h"
#include "core/protocol/result.h"
#include "core/workload/words.h"

namespace rafter {

// A few lines of plain text, the idle time first.
std::vector<std::string> describeStep(const StepAccount& account);

struct ImportOptions {
    std::optional<Device> device; // overrides the one that the file names
    std::vector<Word> words;      // supply only what the file lacks, such as recipe=fp16
    // For a trace that lacks its convolutions' strides and padding: the model's layers.
    std::vector<Workload> knownLayers;
    std::string provider;                 // for a table of timings without that column
    std::string timeUnit;                 // for times that name none: "ns", "us", "ms" or "s"
    std::optional<Device> fallbackDevice; // only for times whose file names no device
    bool keepsFailures = false; // a table's cell without a time becomes a result, and not a note
};

// Throws InputError, or Cancelled from `progress`.
Measurements readMeasurements(const Source& source, const Catalogue& catalogue,
                              ImportOptions options = {}, const Progress& progress = {});

} // namespace rafter
