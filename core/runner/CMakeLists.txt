rafter_library(runner PUBLIC rafter_protocol PRIVATE rafter_quant)
