find_package(CLI11 REQUIRED)
rafter_library(cli RECURSE
    PUBLIC rafter_read rafter_write rafter_runner
    PRIVATE rafter_plot
    PRIVATE CLI11::CLI11 rafter_session rafter_advice
)
# Nothing in it is hot, and CLI11 takes three times as long to compile with optimization.
target_compile_options(rafter_cli PRIVATE -O0)
target_link_libraries(rafter_cli PRIVATE rafter_observe)
