rafter_library(cpu_roofs OPTIMIZED PUBLIC rafter_cpu_product PRIVATE hwy::hwy)
