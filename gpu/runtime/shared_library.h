#pragma once

#include <dlfcn.h>
#include <utility>

namespace rafter::gpu {

// A library that may be absent. It stays loaded, since NVIDIA's leave threads and hooks behind.
class SharedLibrary {
public:
    SharedLibrary() = default;
    explicit SharedLibrary(const char* name, int scope = RTLD_LOCAL)
        : m_handle(dlopen(name, RTLD_NOW | scope)) {}

    // Loads a library in a link-map namespace of its own, to read its version. Some libraries never
    // unload, and the first one loaded would then hide all others of that name.
    static SharedLibrary apart(const char* name) {
        SharedLibrary library;
        library.m_handle = dlmopen(LM_ID_NEWLM, name, RTLD_NOW);
        return library;
    }

    void unload() { dlclose(std::exchange(m_handle, nullptr)); }

    bool isLoaded() const { return m_handle != nullptr; }

    // Null if the library or the function is missing.
    template <typename Function>
    Function* find(const char* name) const {
        return m_handle ? reinterpret_cast<Function*>(dlsym(m_handle, name)) : nullptr;
    }

private:
    void* m_handle = nullptr;
};

} // namespace rafter::gpu
