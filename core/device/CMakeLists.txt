rafter_library(device OPTIMIZED PUBLIC rafter_workload)
