#pragma once

#include "gpu/runtime/shared_library.h"

#include <algorithm>
#include <string>

// cuBLAS and cuDNN are loaded at run time, not linked, so that the worker can look for them where
// people keep them, and can start and say which one it lacks.
namespace rafter::gpu {

// Each is empty if the library is loaded, and otherwise a clause with the cause and a remedy.
struct MissingLibraries {
    std::string cublas;
    std::string cudnn;
};

// Loads them on the first call.
const MissingLibraries& loadNvidiaLibraries();

// Opens another NVIDIA library, such as "libcupti.so.13", preferably from where cuBLAS is.
SharedLibrary openNvidiaLibrary(const std::string& name);

// Throws if no loaded library has it.
void* importedFunction(const char* name);

template <std::size_t size>
struct SymbolName {
    constexpr SymbolName(const char (&name)[size]) { std::copy_n(name, size, text); }
    char text[size]{};
};

template <typename Function, SymbolName name>
struct Imported;

template <typename Result, typename... Parameters, SymbolName name>
struct Imported<Result(Parameters...), name> {
    Result operator()(Parameters... arguments) const {
        static auto* const function =
            reinterpret_cast<Result (*)(Parameters...)>(importedFunction(name.text));
        return function(arguments...);
    }
};

} // namespace rafter::gpu

// Within rafter::gpu, makes a function's name call the loaded library. The second step lets
// NVIDIA's own macros turn cublasCreate into cublasCreate_v2.
#define RAFTER_IMPORT(function) RAFTER_IMPORT_SYMBOL(function)
#define RAFTER_IMPORT_SYMBOL(symbol) inline constexpr Imported<decltype(::symbol), #symbol> symbol
