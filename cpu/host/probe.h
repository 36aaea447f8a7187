#pragma once

#include <map>
#include <string>

namespace rafter::cpu {

// The rates of two fixed loops on all threads, as figures of a result. They take some milliseconds
// and empty the caches. Saved runs are compared by them, so the loops must never change.
std::map<std::string, double> probeMachine();

} // namespace rafter::cpu
