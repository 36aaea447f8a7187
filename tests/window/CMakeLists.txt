rafter_test(window OWN_MAIN LINK rafter_gui Qt6::Test RUNS rafter-cpu)
