#pragma once

#include "core/io/read/source.h"
#include "core/network/served_model.h"

#include <memory>

namespace rafter {

class ModelConfig;

// A decoder's Hugging Face config, for `rafter serving`. Any member may throw InputError.
class ServedConfig {
public:
    ServedConfig(std::string_view text, std::string sourceName);

    // The constructor refuses the families for which this is false.
    static bool isModelled(std::string_view text, const std::string& sourceName);

    ServedModel modelOn(std::int64_t devices) const; // throws WordError if they cannot share it
    CheckpointQuantization quantization() const;
    std::int64_t positionCount() const; // the longest sequence; 0 if the config does not say
    Names notes() const;                // they cover what was read so far, so ask for them last

private:
    std::shared_ptr<const ModelConfig> m_config;
    std::string m_sourceName;
};

// Reads a config.json, or the one in a folder.
std::string readConfigText(const Source& source);

} // namespace rafter
