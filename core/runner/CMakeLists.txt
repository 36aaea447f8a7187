rafter_library(runner PUBLIC rafter_protocol )
