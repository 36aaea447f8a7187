#pragma once

#include "core/workload/workload.h"

namespace rafter::gui {

// The first gives a workload's words without `name`, for editing. The others turn an edit back into
// workloads, of which there may be several.
std::string wordsWithoutName(Workload workload);
std::vector<Workload> keepingName(std::vector<Workload> workloads, const Workload& original);
std::vector<Workload> withWord(const Workload& workload, const std::string& key,
                               const std::string& value);

} // namespace rafter::gui
