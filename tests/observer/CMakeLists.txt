find_package(hwy REQUIRED)
rafter_test(observer LINK rafter_service rafter_session rafter_cpu_observer rafter_observe hwy::hwy nlohmann_json::nlohmann_json
            RUNS rafter rafter-cpu)
