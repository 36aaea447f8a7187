rafter_library(network PUBLIC rafter_protocol)
