#pragma once

#include "core/quant/observer_state.h"

namespace rafter {

// One value at a time on one thread: what the workers' observers are verified against.
class ReferenceObserver {
public:
    explicit ReferenceObserver(const ObserverSpec& observer);

    // `batch` holds elements of the observer's type, in as many channels as its shape has.
    void observe(const void* batch, const ChannelLayout& layout);

    // The state, with the parameters that follow from the batches so far.
    Observation observation();

private:
    ObserverSpec m_observer;
    ObserverState m_state;
};

} // namespace rafter
