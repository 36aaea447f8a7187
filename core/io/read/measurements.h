#pragma once

#include "core/base/progress.h"
#include "core/device/catalogue.h"
#include "core/io/read/source.h"
#include "core/protocol/measurements.h"
#include "core/protocol/result.h"
#include "core/workload/words.h"

namespace rafter {

// Describes where a traced step's time went, in a few lines that start with the idle time.
std::vector<std::string> describeStep(const StepAccount& account);

struct ImportOptions {
    std::optional<Device> device; // overrides the one that the file names
    std::vector<Word> words;      // supply only what the file lacks, such as recipe=fp16
    // For a trace that lacks its convolutions' strides and padding: the model's layers.
    std::vector<Workload> knownLayers;
    // For a trace that replays CUDA graphs: traces of their capture, or folders of such traces.
    std::vector<Source> graphCaptures;
    std::string provider; // for a table of timings without that column
    std::string timeUnit; // for columns that name none: "ns", "us", "ms", "s", "tflops" or "gflops"
    std::optional<Device> fallbackDevice; // only for times whose file names no device
    bool keepsFailures = false;           // keep a case without a time as a failed result
};

// Throws InputError, or Cancelled from `progress`.
Measurements readMeasurements(const Source& source, const Catalogue& catalogue,
                              ImportOptions options = {}, const Progress& progress = {});

} // namespace rafter
