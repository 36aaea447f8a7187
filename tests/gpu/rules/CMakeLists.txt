rafter_test(gpu_rules LINK rafter_gpu_rules)
