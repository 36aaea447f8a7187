#pragma once

#include "core/device/catalogue.h"

namespace rafter {

// Identifies the device that a worker reported. If the catalogue lists its driver name, the result
// is that entry with the driver's memory and cache sizes. Otherwise it is the reported device. Its
// id is one that no different device in the catalogue or in `taken` has. Measured roofs are kept
// only if they come from the same hardware.
Device identifyDevice(const Device& reported, const Catalogue& catalogue,
                      const std::vector<Device>& taken = {});

// Takes over the measured roofs of `from`, if it has any.
void adoptMeasuredRoofs(Device& device, const Device& from);

bool isSameModel(const Device& one, const Device& other);

// The id for another machine's CPU, since `cpu` always means this machine.
std::string remoteCpuId(const std::string& host);

// The id without the tag that tells several targets apart: "h100-sxm" for "h100-sxm@box".
std::string_view modelIdOf(const Device& device);

// "H100 SXM" for labels, where "NVIDIA H100 SXM" suits a title.
std::string shortName(const Device& device);
std::string fullName(const Device& device);

// Adds the catalogue's link roof to a GPU that was saved before the catalogue had links.
Device withListedLink(Device device);

} // namespace rafter
