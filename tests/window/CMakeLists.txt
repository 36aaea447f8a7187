rafter_test(window OWN_MAIN LINK rafter_gui rafter_session Qt6::Test RUNS rafter rafter-cpu)
