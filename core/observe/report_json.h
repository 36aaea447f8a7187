#pragma once

#include "core/observe/report.h"

// A report as a session keeps it.
namespace rafter {

std::string tensorReportText(const TensorReport& report);
TensorReport tensorReportFromText(std::string_view text); // throws InputError

} // namespace rafter
