rafter_test(core LINK rafter_write rafter_session SQLiteCpp rapidcheck)
