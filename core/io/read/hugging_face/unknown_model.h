#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

// What to tell the user of a config whose layers Rafter does not know.
namespace rafter {

// Returns sentences that show the Python which reads any PyTorch model. `loading` holds the lines
// that make the model, and `inputs` the arguments that run it.
std::string howToCapture(const std::string& loading = {},
                         const std::string& inputs = "example_input");

[[noreturn]] void failOnUnknownModel(const nlohmann::json& config, const std::string& modelType,
                                     const std::string& sourceName);

} // namespace rafter
