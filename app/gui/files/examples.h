#pragma once

#include "core/session/session.h"

// Untitled sessions to start from.
namespace rafter::gui {

struct Example {
    std::string title;
    std::string resource;
};

std::vector<Example> allExamples(); // the first is shown at the start
Session exampleSession(const Example& example);

// No workloads yet, but a device to predict on.
Session emptySession();

} // namespace rafter::gui
