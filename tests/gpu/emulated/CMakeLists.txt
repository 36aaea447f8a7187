rafter_test(gpu_emulated LINK rafter_gpu_cases rafter_gpu_host rafter_gpu_shim)
# It does the libraries' arithmetic, which would take minutes unoptimized.
target_compile_options(gpu_emulated_test PRIVATE -O1)
