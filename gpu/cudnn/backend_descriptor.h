#pragma once

#include "gpu/cudnn/functions.h"
#include "gpu/runtime/check.h"

#include <cstdint>
#include <string>
#include <vector>

namespace rafter::gpu {

// Throws Unsupported if that is what the status says, and another error for any other failure.
void checkCudnn(cudnnStatus_t status, std::string_view call);

// The status with the library's own explanation of it.
std::string describeCudnnError(cudnnStatus_t status);

// One of cuDNN's backend descriptors: set its attributes, finalize it, then read it. It keeps alive
// the descriptors that it refers to.
class BackendDescriptor {
public:
    explicit BackendDescriptor(cudnnBackendDescriptorType_t type);

    cudnnBackendDescriptor_t get() const { return m_owner->handle.get(); }

    BackendDescriptor& setMany(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                               std::int64_t count, const void* values);
    template <typename Value>
    BackendDescriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                           const Value& value) {
        return setMany(name, type, 1, static_cast<const void*>(&value));
    }
    BackendDescriptor& set(cudnnBackendAttributeName_t name,
                           const std::vector<std::int64_t>& values);
    BackendDescriptor& refer(cudnnBackendAttributeName_t name,
                             const std::vector<BackendDescriptor>& others);

    BackendDescriptor& finalize(std::string_view what);

    // Up to `capacity` values; none if the attribute cannot be read.
    template <typename Value>
    std::vector<Value> read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                            std::int64_t capacity = 1) const {
        std::vector<Value> values(capacity);
        values.resize(readInto(name, type, capacity, static_cast<void*>(values.data())));
        return values;
    }
    std::vector<BackendDescriptor> readDescriptors(cudnnBackendAttributeName_t name,
                                                   cudnnBackendDescriptorType_t type,
                                                   std::int64_t capacity) const;
    std::int64_t countOf(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type) const;

private:
    struct Owner {
        std::vector<std::shared_ptr<const Owner>> referred; // destroyed after the handle
        Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor> handle;
    };

    std::int64_t readInto(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                          std::int64_t capacity, void* values) const;

    std::shared_ptr<Owner> m_owner = std::make_shared<Owner>();
};

} // namespace rafter::gpu
