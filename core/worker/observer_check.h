#pragma once

#include "core/quant/observer_state.h"

namespace rafter {

// The seeded tensor of an observer workload, after its `act`, in the observer's type.
std::vector<std::byte> makeObserverInput(const Workload& workload);

// Verifies one training step against the reference. So that carried state is covered too, the
// observer under test starts afresh, sees the start of the input as earlierBatch(), and then takes
// its step. Each check returns the first mismatch, or nothing.
class ObserverCheck {
public:
    // An upper bound on the main memory that the reference and the observer under test need for
    // their states.
    static constexpr double bytesPerChannel = 96;

    ObserverCheck(const ObserverSpec& observer, const void* input);

    ChannelLayout earlierBatch() const;

    std::optional<std::string> verifyState(const Observation& actual) const;
    std::optional<std::string> verifyFakeQuantized(const void* input, const void* output) const;

private:
    ObserverSpec m_observer;
    Observation m_expected;
};

// Describes the first field in which they differ. They must agree exactly.
std::optional<std::string> differenceBetween(const Observation& actual,
                                             const Observation& expected);

// Throws InputError unless a batch can continue the state of `running`: the same observer and the
// same number of channels. The rest of the shape and the element type may change.
void requireSameObserver(const ObserverSpec& running, const ObserverSpec& next);

} // namespace rafter
