# What the GPU worker decides without a device. It builds, and is tested, without CUDA.
rafter_library(gpu_rules PUBLIC rafter_worker rafter_quant rafter_device PRIVATE fmt::fmt)
