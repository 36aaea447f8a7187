rafter_library(model OPTIMIZED PUBLIC rafter_workload nlohmann_json::nlohmann_json)
