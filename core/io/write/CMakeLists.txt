rafter_library(write OPTIMIZED PUBLIC rafter_analysis)
