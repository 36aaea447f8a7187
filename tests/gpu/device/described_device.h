#pragma once

#include "gpu/cudnn/engines.h"

#include <algorithm>

namespace rafter::gpu {

inline CudnnDevice describedDevice(const std::string& json) {
    return {.description = BackendDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                               .setMany(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                                        std::ssize(json), json.c_str())
                               .finalize("device's description")};
}

inline std::string descriptionOf(cudnnHandle_t handle) {
    const BackendDescriptor device =
        BackendDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
            .set(CUDNN_ATTR_DEVICEPROP_HANDLE, CUDNN_TYPE_HANDLE, handle)
            .finalize("device's description");
    const auto name = CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION;
    const auto text =
        device.read<char>(name, CUDNN_TYPE_CHAR, device.countOf(name, CUDNN_TYPE_CHAR));
    return {text.begin(), std::ranges::find(text, '\0')};
}

} // namespace rafter::gpu
