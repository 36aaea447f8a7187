rafter_library(cpu_cast OPTIMIZED PUBLIC rafter_cpu_host PRIVATE hwy::hwy)
