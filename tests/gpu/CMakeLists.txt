add_subdirectory(rules)

if(NOT RAFTER_HAVE_CUDA)
    return()
endif()

add_library(rafter_gpu_shim STATIC shim/scheduler.cpp)
target_link_libraries(rafter_gpu_shim PUBLIC rafter_settings rafter_cuda_headers)
target_compile_options(rafter_gpu_shim PRIVATE -O1 INTERFACE -Wno-unknown-pragmas -fno-strict-aliasing)

add_subdirectory(kernels)
add_subdirectory(cases)
add_subdirectory(device)
add_subdirectory(emulated)
