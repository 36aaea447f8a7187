rafter_library(quant OPTIMIZED PUBLIC rafter_workload)
# Nothing reads the floating-point flags, and keeping them exact forbids vectorizing a selection.
target_compile_options(rafter_quant PRIVATE -fno-trapping-math)
