rafter_test(cli LINK rafter_runner rafter_session SQLiteCpp RUNS rafter rafter-cpu)
