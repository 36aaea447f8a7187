add_executable(plots_bench EXCLUDE_FROM_ALL plots_bench.cpp)
target_link_libraries(plots_bench PRIVATE rafter_plot fmt::fmt)
