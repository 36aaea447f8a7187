#pragma once

#include <stdexcept>

namespace rafter {

// Something that the user typed or supplied is wrong. The message names the cause and the place.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The hardware or a library cannot run this case. The message gives the reason and any remedy.
class Unsupported : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The user stopped a long job.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

} // namespace rafter
