rafter_library(workload OPTIMIZED RECURSE PUBLIC rafter_base)
