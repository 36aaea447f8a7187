rafter_library(observe OPTIMIZED PUBLIC  rafter_write rafter_read PRIVATE rafter_quant)
