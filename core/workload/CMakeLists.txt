rafter_library(workload OPTIMIZED PUBLIC rafter_base)
