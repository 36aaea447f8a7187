find_package(CLI11 REQUIRED)
rafter_library(cli RECURSE
    PUBLIC rafter_read rafter_runner rafter_write
    PRIVATE CLI11::CLI11 rafter_advice rafter_observe rafter_plot rafter_session)
