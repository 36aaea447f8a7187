rafter_test(core LINK rafter_service rafter_session SQLiteCpp rapidcheck)
