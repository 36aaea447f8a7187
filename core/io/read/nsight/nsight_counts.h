#pragma once

#include "core/io/read/nsight/nsight_launches.h"
#include "core/workload/data_type.h"

// A launch's time, traffic and arithmetic, from whichever metrics were collected.
namespace rafter {

struct LaunchCounts {
    std::optional<double> seconds;
    std::optional<double> dramBytes;
    std::optional<double> l2Bytes;
    std::optional<double> l1Bytes;
    std::map<Precision, double> flops; // only the precisions that were counted
    std::string missingFlops;          // the metrics that `flops` lacks, if any
};

// With `only`, the user vouches that any other precision that was not counted had no work.
LaunchCounts countLaunch(const NsightLaunch& launch, bool isVolta, std::optional<Precision> only);

} // namespace rafter
