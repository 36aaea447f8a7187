find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(hwy REQUIRED)

add_subdirectory(host)
add_subdirectory(observer)
