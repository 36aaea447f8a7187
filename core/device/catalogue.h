#pragma once

#include "core/device/device.h"

#include <filesystem>

namespace rafter {

class Catalogue {
public:
    static Catalogue builtIn();

    // The built-in devices, then every file in userDataDirectory()/devices, then the roofs that
    // were measured.
    static Catalogue withUserDevices();

    // A device replaces any earlier one with its id.
    void add(Device device);

    // A JSON device or array of them. {"based_on": "h100-sxm"} starts from a known device.
    // Returns their ids.
    std::vector<std::string> addFile(const std::filesystem::path& path);

    const std::vector<Device>& devices() const { return m_devices; }
    const Device* find(std::string_view id) const;

    // The whole name, in any letter case: "NVIDIA H20" must never match "NVIDIA H200".
    const Device* findByDriverName(std::string_view driverName) const;

    // By id or driver name. Throws InputError, suggesting the nearest.
    const Device& get(std::string_view idOrDriverName) const;

private:
    std::vector<Device> m_devices;
};

// Both store it where withUserDevices() finds it. Roofs are kept apart from the user's own files.
void rememberDevice(const Device& device);
void rememberRoofs(const Device& device);

} // namespace rafter
