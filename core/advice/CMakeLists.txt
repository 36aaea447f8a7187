rafter_library(advice OPTIMIZED PUBLIC rafter_write  rafter_network PRIVATE rafter_quant rafter_read)
