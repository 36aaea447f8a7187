rafter_test(quant LINK rafter_quant nlohmann_json::nlohmann_json)
