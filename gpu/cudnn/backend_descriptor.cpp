#include "gpu/cudnn/backend_descriptor.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace rafter::gpu {
namespace {

std::vector<cudnnBackendDescriptor_t> handlesOf(const std::vector<BackendDescriptor>& descriptors) {
    std::vector<cudnnBackendDescriptor_t> handles(descriptors.size());
    std::ranges::transform(descriptors, handles.begin(), &BackendDescriptor::get);
    return handles;
}

} // namespace

std::string describeCudnnError(cudnnStatus_t status) {
    std::array<char, 1024> detail{};
    cudnnGetLastErrorString(detail.data(), detail.size());
    if (detail.front() == '\0')
        return cudnnGetErrorString(status);
    return fmt::format("{} ({})", cudnnGetErrorString(status), elided(trimmed(detail.data()), 400));
}

void checkCudnn(cudnnStatus_t status, std::string_view call) {
    if (status == CUDNN_STATUS_SUCCESS)
        return;
    const std::string message = fmt::format("{}: {}", call, describeCudnnError(status));
    // cuDNN files a missing NVRTC under "not supported", but no change of the case would help.
    const bool incomplete = status == CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING ||
                            status == CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE;
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED && !incomplete)
        throw Unsupported(message);
    throw std::runtime_error(message);
}

BackendDescriptor::BackendDescriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t handle = nullptr;
    checkCudnn(cudnnBackendCreateDescriptor(type, &handle), "cudnnBackendCreateDescriptor");
    m_owner->handle.reset(handle);
}

BackendDescriptor& BackendDescriptor::setMany(cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, std::int64_t count,
                                              const void* values) {
    if (const cudnnStatus_t status = cudnnBackendSetAttribute(get(), name, type, count, values))
        checkCudnn(status, fmt::format("cudnnBackendSetAttribute {}", static_cast<int>(name)));
    return *this;
}

BackendDescriptor& BackendDescriptor::set(cudnnBackendAttributeName_t name,
                                          const std::vector<std::int64_t>& values) {
    return setMany(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
}

BackendDescriptor& BackendDescriptor::refer(cudnnBackendAttributeName_t name,
                                            const std::vector<BackendDescriptor>& others) {
    for (const BackendDescriptor& other : others)
        m_owner->referred.push_back(other.m_owner);
    return setMany(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(others),
                   static_cast<const void*>(handlesOf(others).data()));
}

BackendDescriptor& BackendDescriptor::finalize(std::string_view what) {
    if (const cudnnStatus_t status = cudnnBackendFinalize(get()))
        checkCudnn(status, fmt::format("cuDNN refuses the {}", what));
    return *this;
}

std::int64_t BackendDescriptor::countOf(cudnnBackendAttributeName_t name,
                                        cudnnBackendAttributeType_t type) const {
    std::int64_t count = 0;
    return cudnnBackendGetAttribute(get(), name, type, 0, &count, nullptr) == CUDNN_STATUS_SUCCESS
               ? count
               : 0;
}

std::int64_t BackendDescriptor::readInto(cudnnBackendAttributeName_t name,
                                         cudnnBackendAttributeType_t type, std::int64_t capacity,
                                         void* values) const {
    std::int64_t count = 0;
    if (capacity == 0 || cudnnBackendGetAttribute(get(), name, type, capacity, &count, values) !=
                             CUDNN_STATUS_SUCCESS)
        return 0;
    return std::min(count, capacity);
}

std::vector<BackendDescriptor> BackendDescriptor::readDescriptors(cudnnBackendAttributeName_t name,
                                                                  cudnnBackendDescriptorType_t type,
                                                                  std::int64_t capacity) const {
    std::vector<BackendDescriptor> found;
    for (std::int64_t index = 0; index < capacity; ++index)
        found.emplace_back(type).m_owner->referred.push_back(m_owner);
    const std::int64_t count = readInto(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, capacity,
                                        static_cast<void*>(handlesOf(found).data()));
    found.erase(found.begin() + count, found.end());
    return found;
}

} // namespace rafter::gpu
