rafter_library(cpu_observer OPTIMIZED PUBLIC rafter_cpu_host PRIVATE hwy::hwy)
# The kernels rely on the compiler to vectorize the reference's arithmetic. Selections vectorize only
# where nothing may read the floating-point flags.
target_compile_options(rafter_cpu_observer PRIVATE -O3 -fno-trapping-math)
