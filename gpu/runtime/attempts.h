#pragma once

#include <functional>
#include <string>

namespace rafter::gpu {

// Tries ways to do one thing, and remembers why they did not work. Libraries are loose about the
// status that means "not supported", so any error moves on to the next way; but a real fault must
// not end as `unsupported`.
class Attempts {
public:
    enum class Outcome { Worked, Refused, Faulted };

    // Records a runtime error from `action` instead of throwing it, unless it is DeviceLost.
    Outcome attempt(const std::function<void()>& action);

    bool faulted() const { return m_faulted; }

    // The first fault, or else the first refusal, which is that of the preferred way. Empty if
    // neither.
    const std::string& reason() const { return m_reason; }

    // Throws Unsupported, or a plain error if there was a fault.
    [[noreturn]] void giveUp(const std::string& prefix = "") const;

private:
    std::string m_reason;
    bool m_faulted = false;
};

} // namespace rafter::gpu
