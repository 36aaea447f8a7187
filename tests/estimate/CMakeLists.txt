rafter_test(estimate LINK rafter_advice rafter_read RUNS rafter)
