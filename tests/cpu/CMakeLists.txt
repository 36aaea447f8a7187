find_package(hwy REQUIRED)
rafter_test(cpu LINK rafter_cpu hwy::hwy RUNS rafter-cpu)
