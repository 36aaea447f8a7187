rafter_test(estimate LINK rafter_service rafter_session rafter_advice rafter_read RUNS rafter)
