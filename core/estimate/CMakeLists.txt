rafter_library(estimate OPTIMIZED PUBLIC rafter_protocol)
