#pragma once

#include "core/base/progress.h"
#include "core/observe/report.h"
#include "core/runner/target.h"
#include "core/service/context.h"
#include "core/workload/words.h"

namespace rafter {

struct ObserveJob {
    std::vector<std::filesystem::path> files; // .npy, one batch each, in order
    // Observer words such as kind=minmax,histogram or axis=-1; the files give the shape.
    std::vector<Word> words;
    Target target;
    bool everyKind = true; // after those asked for, run the other kinds for comparison
};

// Checks the files and words, then starts a worker and runs the observers on it. It blocks.
// Throws InputError, WorkerUnavailable or Cancelled.
TensorReport observeFiles(const ObserveJob& job, const Context& context);

} // namespace rafter
