#pragma once

#include "core/device/device.h"

namespace rafter {

class Catalogue {
public:
    static Catalogue builtIn();

    // A device replaces any earlier one with its id.
    void add(Device device);

    // A JSON device or array of them. {"based_on": "h100-sxm"} starts from a known device.
    // Returns their ids.
    std::vector<std::string> addJson(std::string_view text, const std::string& sourceName);
    // If the catalogue lists the device, only its measured roofs are taken, so that later
    // corrections to the catalogue's entry still apply.
    void addMeasured(const Device& measured);

    const std::vector<Device>& devices() const { return m_devices; }
    const Device* find(std::string_view id) const;

    // Matches the whole name, in any letter case: "NVIDIA H20" must never match "NVIDIA H200".
    const Device* findByDriverName(std::string_view driverName) const;

    // By id or driver name. Throws InputError, suggesting the nearest.
    const Device& get(std::string_view idOrDriverName) const;

private:
    std::vector<Device> m_devices;
};

} // namespace rafter
