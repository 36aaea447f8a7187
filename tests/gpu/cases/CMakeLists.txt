# Objects, because nothing refers to a test and the linker would drop it from an archive.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(rafter_gpu_cases OBJECT ${sources})
target_link_libraries(rafter_gpu_cases PUBLIC
    rafter_test_support rafter_gpu_host nlohmann_json::nlohmann_json fmt::fmt)
target_compile_options(rafter_gpu_cases PRIVATE -O0)
