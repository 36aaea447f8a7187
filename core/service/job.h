#pragma once

#include "core/io/read/source.h"
#include "core/protocol/kernel_file.h"
#include "core/protocol/messages.h"
#include "core/service/context.h"

namespace rafter {

// A file of requests for a worker that runs unattended, in a batch queue.
struct JobFile {
    std::string text;
    std::size_t caseCount = 0;
};

// No worker is running to report its device, so `baseline` fills in any missing recipe or type.
// Cases that `earlierOutputs` already hold with the same timing options are left out.
JobFile writeJob(const std::vector<Workload>& workloads, const Recipe& baseline,
                 const MeasureOptions& options, const std::vector<Source>& earlierOutputs,
                 const Environment& environment, const std::optional<KernelFile>& kernels = {});

} // namespace rafter
