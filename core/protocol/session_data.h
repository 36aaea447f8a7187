#pragma once

#include "core/device/device.h"
#include "core/protocol/result.h"

namespace rafter {

struct Entry {
    std::int64_t id = 0; // stable within a session
    Workload workload;   // as the user gave it, so perhaps unresolved

    bool operator==(const Entry&) const = default;
};

// All that a session holds, as a value that can be copied to another thread.
struct SessionData {
    std::vector<Entry> entries;
    std::vector<Device> devices;             // every one that is shown or that a run names
    std::vector<std::string> shownDeviceIds; // those on which the entries are shown, in order
    std::vector<Run> runs;                   // oldest first
    std::map<std::string, std::string> settings;

    // Empty if it is not set.
    std::string setting(const std::string& key) const {
        const auto found = settings.find(key);
        return found == settings.end() ? std::string() : found->second;
    }
};

namespace setting {
constexpr const char* baseline = "baseline";
constexpr const char* estimateModel = "estimate_model";
constexpr const char* fusePrevious = "fuse_previous";
constexpr const char* library = "library";
constexpr const char* serving = "serving"; // the last `rafter serving` query
// Set while the session is an unchanged example, which the first thing added replaces.
constexpr const char* example = "example";
// Set while the shown devices are the defaults, which the first measured device replaces.
constexpr const char* defaultDevices = "default_devices";
constexpr const char* window = "window"; // how the window was left
constexpr const char* savedViews = "saved_views";
constexpr const char* tensor = "tensor"; // the last report on tensors
constexpr const char* tensorWords = "tensor_words";
} // namespace setting

} // namespace rafter
