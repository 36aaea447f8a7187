find_package(CLI11 REQUIRED)
rafter_library(cli RECURSE PUBLIC rafter_service PRIVATE CLI11::CLI11 rafter_plot rafter_targets)
