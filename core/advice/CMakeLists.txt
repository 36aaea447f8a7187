rafter_library(advice OPTIMIZED PUBLIC rafter_write PRIVATE rafter_quant $<TARGET_NAME_IF_EXISTS:rafter_read>)
