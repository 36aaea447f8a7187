rafter_library(quant OPTIMIZED PUBLIC rafter_workload)
