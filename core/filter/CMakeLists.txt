rafter_library(filter OPTIMIZED PUBLIC rafter_write PRIVATE rafter_session)
