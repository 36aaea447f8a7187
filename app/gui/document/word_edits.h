#pragma once

#include "core/workload/workload.h"

namespace rafter::gui {

// The words without `name`, for editing, and the way back. Both may give several workloads.
std::string wordsWithoutName(Workload workload);
std::vector<Workload> keepingName(std::vector<Workload> workloads, const Workload& original);
std::vector<Workload> withWord(const Workload& workload, const std::string& key,
                               const std::string& value);

} // namespace rafter::gui
