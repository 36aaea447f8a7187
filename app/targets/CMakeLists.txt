rafter_library(targets PUBLIC rafter_runner PRIVATE Qt6::Core)
