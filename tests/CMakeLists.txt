find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(gpu)
add_subdirectory(quant)
add_subdirectory(worker)
add_subdirectory(cpu)
