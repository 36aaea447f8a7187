rafter_library(service PUBLIC rafter_advice rafter_filter rafter_observe rafter_read rafter_runner
               PRIVATE rafter_quant rafter_session)
