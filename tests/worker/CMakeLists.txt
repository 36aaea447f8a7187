rafter_test(worker LINK rafter_worker)
