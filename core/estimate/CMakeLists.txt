rafter_library(estimate OPTIMIZED PUBLIC rafter_model)
