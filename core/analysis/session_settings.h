#pragma once

#include "core/analysis/rows.h"

// The choices that a session keeps, which the window and the command line both honour.
namespace rafter {

namespace setting {
constexpr const char* baseline = "baseline";
constexpr const char* estimateModel = "estimate_model";
constexpr const char* fusePrevious = "fuse_previous";
} // namespace setting

// Empty if it is not set.
std::string settingOf(const SessionData& session, const std::string& key);

AnalysisOptions analysisOf(const SessionData& session);

} // namespace rafter
