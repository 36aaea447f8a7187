#pragma once

#include "core/protocol/messages.h"
#include "core/runner/target.h"
#include "core/service/context.h"

namespace rafter {

enum class CheckOutcome { Ok, Unsupported, Failed, NotRun };

template <>
inline const Names enumNames<CheckOutcome> = {"ok", "unsupported", "failed", "not run"};

struct SelfTestCheck {
    std::string kind; // "int8 GEMM"
    CheckOutcome outcome = CheckOutcome::NotRun;
    Result result;
};

struct SelfTest {
    std::string problem; // why nothing could be run
    Names notes;
    Hello hello;
    std::vector<SelfTestCheck> checks;
    double seconds = 0;

    bool passed() const;
    std::string summary() const;
    // Versions, and each case's words, kernel and messages, to attach to a bug report.
    std::string report() const;
};

// Runs and verifies a small case of every kind, within a minute of the worker's start. A case that
// the device is known not to support is not a failure.
SelfTest runSelfTest(const Target& target, const Context& context);

} // namespace rafter
