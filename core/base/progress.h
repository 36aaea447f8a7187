#pragma once

#include <functional>

namespace rafter {

// Called now and then by a long job with the fraction done. It stops the job by throwing Cancelled.
// May be empty.
using Progress = std::function<void(double fraction)>;

} // namespace rafter
