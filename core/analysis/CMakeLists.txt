rafter_library(analysis OPTIMIZED PUBLIC rafter_protocol)
