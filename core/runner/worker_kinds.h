#pragma once

#include "core/base/names.h"

namespace rafter {

// A worker program that Rafter knows how to find.
struct WorkerKind {
    std::string on;                // its name in a target and after --on
    std::string program;           // beside rafter, or on PATH
    bool hasDeviceNumbers = false; // so that ON:N starts it with --device N
    bool triedUnasked = false;     // tried when a target names no worker
    std::string jobBaseline;       // the recipe that a job assumes, with no device to ask
    std::string ifMissing;         // this and the next are advice for error messages
    std::string ifNoDevice;
    Names providers; // those that it may have, known before it starts
    // It is a Python script, and its device is named as for another worker, as in torch:cuda:1.
    bool usesPython = false;
};

// In the order in which they are tried.
const std::vector<WorkerKind>& workerKinds();
Names workerNames();
// The kind that "cuda", "cuda:1" or "torch:cuda:1" names. Throws InputError.
const WorkerKind& workerKindOf(const std::string& on);

} // namespace rafter
