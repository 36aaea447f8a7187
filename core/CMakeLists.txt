add_subdirectory(base)
add_subdirectory(workload)
add_subdirectory(model)
add_subdirectory(protocol)
