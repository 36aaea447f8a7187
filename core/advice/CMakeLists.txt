rafter_library(advice OPTIMIZED PUBLIC rafter_write PRIVATE rafter_quant rafter_read)
