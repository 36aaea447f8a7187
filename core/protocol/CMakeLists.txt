rafter_library(protocol PUBLIC rafter_device)
